// The button that starts a job, or the reason why there is none.

import { isWritable, type Source, whyReadOnly } from "./source.js";

interface Props {
  source: Source;
  label: string;
  isPossible: boolean;
  onStart(): void;
}

export function JobButton({ source, label, isPossible, onStart }: Props) {
  if (!isWritable(source)) return <p class="muted read-only">{whyReadOnly(source)}</p>;
  // Not `disabled`, which would drop the focus once the job has left nothing to do.
  return (
    <button type="button" class="primary" aria-disabled={!isPossible} onClick={() => isPossible && onStart()}>
      {label}
    </button>
  );
}
