// The dialog for what no table records: its writers' time zone and JDK, and the memory that this page may use.

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Setting } from "../questions.js";
import { size } from "./wording.js";

/** The first is what a phone can spare. */
export const MEMORY_CHOICES = [256 << 20, 512 << 20, 1 << 30, 2 ** 31] as const;

export interface Settings {
  writers: Pick<Setting, "timeZone" | "jdk">;
  memoryBytes: number;
}

interface Props {
  settings: Settings;
  /** Gets the new settings, unless they were left as they are. */
  onClose(settings: Settings | undefined): void;
}

export function SettingsDialog({ settings: { writers, memoryBytes }, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const saved = useRef<Settings | undefined>(undefined);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const save = (form: FormData): void => {
    const text = (name: string): string | undefined => String(form.get(name)).trim() || undefined;
    const jdk = text("jdk") === undefined ? undefined : Number(text("jdk"));
    saved.current = { writers: { timeZone: text("timeZone"), jdk }, memoryBytes: Number(text("memoryBytes")) };
    dialog.current?.close();
  };
  return (
    <dialog ref={dialog} aria-labelledby="settings-title" onClose={() => onClose(saved.current)}>
      <h2 id="settings-title">Settings</h2>
      <form
        class="settings"
        onSubmit={(event) => {
          event.preventDefault();
          save(new FormData(event.currentTarget));
        }}
      >
        <p class="muted">
          A few tables depend on the JVMs that write them, and do not record how. lithify asks when it needs to know.
        </p>
        <label class="field">
          The writers' time zone
          <input type="text" name="timeZone" defaultValue={writers.timeZone ?? ""} placeholder="such as UTC" />
        </label>
        <label class="field">
          Their JDK
          <input type="number" name="jdk" min={8} max={999} defaultValue={writers.jdk ?? ""} placeholder="such as 17" />
        </label>
        <label class="field">
          Memory budget for compacting
          <select name="memoryBytes">
            {MEMORY_CHOICES.map((bytes) => (
              <option key={bytes} value={bytes} selected={bytes === memoryBytes}>
                {size(bytes)}
              </option>
            ))}
          </select>
        </label>
        <div class="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class="primary">
            Save
          </button>
        </div>
      </form>
    </dialog>
  );
}
