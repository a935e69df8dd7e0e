interface Props {
  name: string;
  now: string;
  /** Shown only if it differs. */
  after?: string | undefined;
  remark?: string | undefined;
}

/** One figure of a `<dl>`. */
export function Tile({ name, now, after = now, remark }: Props) {
  return (
    <div class="card tile">
      <dt>{name}</dt>
      <dd>
        {now}
        {after !== now && <span class="after"> → {after}</span>}
      </dd>
      {remark && <dd class="remark">{remark}</dd>}
    </div>
  );
}
