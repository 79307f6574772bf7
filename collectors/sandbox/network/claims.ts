import { LOOPBACK } from "./service-ports";

/** The gate's confirmation that a source port belongs to the job. */
export interface Claim {
  protocol: "tcp" | "udp";
  sourcePort: number;
  service: "proxy" | "resolver";
  pid: number;
  program: string;
  /**
   * Set when the gate redirected a direct connection: the allowed names that were looked up for that
   * address (newest first), and where the job thought it was going.
   * Its connect seemed to work, so it will not try the name's other addresses: `fallbacks` has them.
   */
  destination?: {
    hosts: string[];
    address: string;
    port: number;
    fallbacks?: string[];
    /** The address is allowed for itself, whichever name the client asks for there. */
    isListed?: boolean;
    /** A reviewer has allowed this connection. */
    isApproved?: boolean;
  };
}

export type ClaimKey = Pick<Claim, "protocol" | "service" | "sourcePort">;

const WAIT_MS = 2000;
/** A connected UDP socket sends without the gate seeing it, so each use renews its claim. */
const LIFETIME_MS = { tcp: 5000, udp: 3_600_000 };
const MAX_WAITING = 1024;

type Waiter = (claim: Claim | undefined) => void;

const textOf = ({ protocol, service, sourcePort }: ClaimKey): string =>
  `${protocol} ${service} ${sourcePort}`;

/** Pairs what arrives at a port with its claim, whichever comes first. Port numbers bound its size. */
export class Claims {
  private readonly held = new Map<string, { claim: Claim; expiresAt: number }>();
  private readonly waiting = new Map<string, Set<Waiter>>();
  private waitingCount = 0;

  add(claim: Claim): void {
    const key = textOf(claim);
    const waiters = [...(this.waiting.get(key) ?? [])];
    for (const waiter of claim.protocol === "tcp" ? waiters.slice(-1) : waiters) waiter(claim);
    if (claim.protocol === "udp" || waiters.length === 0) this.hold(claim);
  }

  /** Undefined when no claim comes in time. A TCP claim is used up. */
  async take(source: ClaimKey): Promise<Claim | undefined> {
    const key = textOf(source);
    const held = this.held.get(key);
    this.held.delete(key);
    if (!held || held.expiresAt < performance.now()) return this.wait(key);
    if (source.protocol === "udp") this.hold(held.claim);
    return held.claim;
  }

  /** Any process could take the job's port number on another loopback address, so only one counts. */
  async takeFor(
    protocol: Claim["protocol"],
    service: Claim["service"],
    address: string | undefined,
    sourcePort: number | undefined,
  ): Promise<Claim | undefined> {
    return address === LOOPBACK && sourcePort ? this.take({ protocol, service, sourcePort }) : undefined;
  }

  private hold(claim: Claim): void {
    this.held.set(textOf(claim), { claim, expiresAt: performance.now() + LIFETIME_MS[claim.protocol] });
  }

  private async wait(key: string): Promise<Claim | undefined> {
    if (this.waitingCount >= MAX_WAITING) return undefined;
    const waiters = this.waiting.get(key) ?? new Set();
    this.waiting.set(key, waiters);
    this.waitingCount++;
    return new Promise((resolve) => {
      const waiter: Waiter = (claim) => {
        if (!waiters.delete(waiter)) return;
        if (waiters.size === 0) this.waiting.delete(key);
        this.waitingCount--;
        clearTimeout(timer);
        resolve(claim);
      };
      // After a stall, timers run before the messages that came meanwhile.
      const timer = setTimeout(() => setImmediate(waiter, undefined), WAIT_MS).unref();
      waiters.add(waiter);
    });
  }
}
