import { canonicalJson, digestOf, sha256 } from "./canonical";

export const SEAL_TYPE = "sandbox-audit seal 1";

/** What the console signs of a finished run. */
export interface SealStatement {
  type: typeof SEAL_TYPE;
  run_id: string;
  /** The SHA-256 of each field of the run's record that is not null. */
  record: Record<string, string>;
  events: number;
  chain: string;
  sealed_at: string;
}

/** Each link is the SHA-256 of the one before, in hex, and the event's canonical JSON. The first follows the run's id. */
export class EventChain {
  length = 0;

  constructor(public head: string) {}

  add(event: unknown): void {
    this.head = sha256(this.head + canonicalJson(event));
    this.length += 1;
  }
}

export function recordDigests(record: object): Record<string, string> {
  const fields = Object.entries(record).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(fields.map(([name, value]) => [name, digestOf(value)]));
}

/** The fields in which a run's record is not the one that was sealed. */
export function changedFields(statement: SealStatement, record: object): string[] {
  const now = recordDigests(record);
  return Object.keys({ ...statement.record, ...now }).filter((name) => statement.record[name] !== now[name]);
}

export function chainFault(
  { events, chain }: SealStatement,
  { length, head }: EventChain,
): string | undefined {
  if (length !== events) return `${events} events were sealed, and there are now ${length}.`;
  return head === chain
    ? undefined
    : "An event has been changed, replaced or moved since the run was sealed.";
}

/** Why a run is not as a seal, whose signature has been checked, says that it was. */
export function sealFault(statement: SealStatement, record: object, chain: EventChain): string | undefined {
  const changed = changedFields(statement, record);
  if (changed.length === 0) return chainFault(statement, chain);
  return `The run's record has changed since it was sealed, in: ${changed.join(", ")}.`;
}
