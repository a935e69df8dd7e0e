// The first screen, which offers the ways to open a table.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { chosenSource, type Finder, pickedSource, urlSource } from "./opening.js";

interface Props {
  onOpen(find: Finder): void;
  onDemo(): void;
  /** It keeps what was typed while it is hidden. */
  isHidden: boolean;
  /** Why the last attempt failed. */
  children: ComponentChildren;
}

export function Welcome({ onOpen, onDemo, isHidden, children }: Props) {
  const chooser = useRef<HTMLInputElement>(null);
  return (
    <main class="welcome" hidden={isHidden}>
      <h1>See what your lake needs</h1>
      <p class="lead">
        Open an Apache Paimon warehouse or table to check its health, see its files and history, and try out plans. It
        all runs in your browser: nothing is uploaded.
      </p>
      {children}
      <div class="drop">
        <img src="icon.svg" alt="" width="44" height="44" />
        <b>Drop a warehouse or a table here</b>
        <span class="muted">A table is the folder that holds schema, snapshot and manifest.</span>
        <div class="buttons">
          <button
            type="button"
            class="primary"
            onClick={() => (globalThis.showDirectoryPicker ? onOpen(pickedSource) : chooser.current?.click())}
          >
            Choose a folder
          </button>
          <button type="button" onClick={onDemo}>
            Open the demo table
          </button>
        </div>
        <input
          ref={chooser}
          type="file"
          hidden
          {...{ webkitdirectory: true }}
          onChange={({ currentTarget: input }) => {
            const files = [...(input.files ?? [])];
            input.value = "";
            onOpen(() => chosenSource(files));
          }}
        />
      </div>
      <form
        class="address"
        onSubmit={(event) => {
          event.preventDefault();
          const text = String(new FormData(event.currentTarget).get("url")).trim();
          onOpen(() => urlSource(text));
        }}
      >
        <label for="url">Or give its URL</label>
        <input
          id="url"
          name="url"
          type="url"
          required
          autocomplete="off"
          placeholder="https://example.com/shop.db/orders"
        />
        <button type="submit">Open</button>
      </form>
    </main>
  );
}
