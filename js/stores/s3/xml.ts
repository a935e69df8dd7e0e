// S3's replies are flat enough to need no XML parser, which neither Node nor workerd has.

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** The markup inside each element of a name. */
export function elements(xml: string, name: string): string[] {
  return [...xml.matchAll(new RegExp(`<${name}(?:\\s[^>]*)?>(.*?)</${name}>`, "gs"))].map(([, inner = ""]) => inner);
}

/** The text of the first element of a name. */
export function textOf(xml: string, name: string): string | undefined {
  return elements(xml, name)[0]?.replace(/&(?:#(x[0-9a-fA-F]+|\d+)|(amp|lt|gt|quot|apos));/g, (_, code, entity) =>
    code ? String.fromCodePoint(Number(`0${code}`)) : (ENTITIES[entity] ?? ""),
  );
}

export function element(name: string, text: string | number): string {
  return `<${name}>${String(text).replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</${name}>`;
}
