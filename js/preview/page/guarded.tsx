import type { ComponentChildren } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { failureOf } from "../questions.js";
import { Problem } from "./problem.js";

/** Shows a message in place of children that fail to draw, so that the rest of the page stays usable. */
export function Guarded({ what, children }: { what: string; children: ComponentChildren }) {
  const [thrown, retry] = useErrorBoundary();
  if (thrown === undefined) return <>{children}</>;
  return (
    <Problem title={`Cannot draw ${what}`} failure={failureOf(thrown)}>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </Problem>
  );
}
