import type { ComponentChildren } from "preact";
import type { Failure } from "./messages.js";
import { sentence } from "./wording.js";

interface Props {
  title: string;
  failure: Failure;
  children?: ComponentChildren;
}

export function Problem({ title, failure, children }: Props) {
  // Headers are for copying, so they get a line each.
  const [text = "", ...headers] = failure.message.split(/(?:,| and)? (?=Access-Control-)/);
  return (
    <div class="problem" role="alert">
      <strong>{title}</strong>
      <p>{headers.length > 0 ? sentence(text).slice(0, -1) : sentence(text)}</p>
      {headers.length > 0 && <pre>{headers.join("\n")}</pre>}
      {failure.hint && <p>{failure.hint}</p>}
      {children}
    </div>
  );
}
