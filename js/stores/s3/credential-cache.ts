// Credentials that are asked for again when they expire or are turned down.

const RENEWAL_MARGIN_MILLIS = 60_000;

interface Expiring {
  expiration?: Date | undefined;
}

/** Holds what a provider gave, so that concurrent requests share one renewal. */
export class CredentialCache<Credentials extends Expiring> {
  #provided: Promise<Credentials> | undefined;

  constructor(
    private readonly source: Credentials | (() => Credentials | Promise<Credentials>) | "anonymous",
    private readonly check: (provided: Credentials) => Credentials,
  ) {}

  /** `discard` has the next request ask the provider again. Fixed keys have none. */
  async current(): Promise<{ credentials?: Credentials; discard?: () => void }> {
    const { source } = this;
    if (typeof source !== "function") return source === "anonymous" ? {} : { credentials: source };
    const held = this.#provided;
    const expiration = (await held)?.expiration;
    const isOld = expiration !== undefined && new Date(expiration).getTime() < Date.now() + RENEWAL_MARGIN_MILLIS;
    if (isOld) this.#discard(held);
    this.#provided ??= Promise.resolve()
      .then(source)
      .then(this.check)
      .catch((error: unknown) => {
        this.#provided = undefined;
        throw error;
      });
    const provided = this.#provided;
    return { credentials: await provided, discard: () => this.#discard(provided) };
  }

  /** Another request may have replaced them already. */
  #discard(provided: Promise<Credentials> | undefined): void {
    if (this.#provided === provided) this.#provided = undefined;
  }
}
