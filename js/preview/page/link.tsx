import { useEffect, useState } from "preact/hooks";

/** Safari refuses to change an address as often as a dragged slider would. */
const SETTLE_MILLIS = 300;

/** Keeps the page at this address and, if it leads back here, offers to copy it. */
export function Link({ address, leadsHere }: { address: string; leadsHere: boolean }) {
  const [copied, setCopied] = useState<{ address: string; label: string }>();
  useEffect(() => {
    const timer = setTimeout(() => history.replaceState(history.state, "", address), SETTLE_MILLIS);
    return () => clearTimeout(timer);
  }, [address]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(address);
      setCopied({ address, label: "Copied" });
    } catch {
      setCopied({ address, label: "Copy it from the address bar" });
    }
  };
  if (!leadsHere) return null;
  return (
    <button type="button" class="link" aria-live="polite" onClick={copy}>
      {copied?.address === address ? copied.label : "Copy link"}
    </button>
  );
}
