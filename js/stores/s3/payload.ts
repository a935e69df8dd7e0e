// A request's body with its SHA-256, which is both signed and sent as a checksum.

export interface Payload {
  bytes: Uint8Array<ArrayBuffer>;
  hex: string;
  base64: string;
}

export async function payloadOf(content: Uint8Array | string): Promise<Payload> {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : (content as Uint8Array<ArrayBuffer>);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return { bytes, hex: hexOf(digest), base64: btoa(String.fromCharCode(...digest)) };
}

export function hexOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
