import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Failure } from "../questions.js";
import { sentence } from "./wording.js";

interface Props {
  title: string;
  failure: Failure;
  /** It answers what the user has just done, so it is scrolled into view. */
  isUrgent?: boolean;
  children?: ComponentChildren;
}

export function Problem({ title, failure, isUrgent, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (isUrgent) box.current?.scrollIntoView({ block: "nearest" });
  }, [isUrgent, failure]);
  // Headers are for copying, so they get a line each.
  const [text = "", ...headers] = failure.message.split(/(?:,| and)? (?=Access-Control-)/);
  return (
    <div ref={box} class="problem" role="alert">
      <strong>{title}</strong>
      <p>{headers.length > 0 ? sentence(text).slice(0, -1) : sentence(text)}</p>
      {headers.length > 0 && <pre>{headers.join("\n")}</pre>}
      {failure.hint && <p>{sentence(failure.hint)}</p>}
      {children}
    </div>
  );
}
