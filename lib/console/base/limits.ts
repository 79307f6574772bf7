const MIB = 2 ** 20;

/** What docs/operations.md states. A route's contract may set a body size of its own. */
export const LIMITS = {
  bodyBytes: MIB,
  /** Small, since anyone can send one. */
  publicBodyBytes: MIB / 16,
  nesting: 2000,
  /** A few bytes of JSON can cost a hundred in memory, so the size alone bounds little. */
  jsonValues: 1_000_000,
  /** The total size of the request bodies in memory. A body counts from its first byte until its reply. */
  heldBodyBytes: 64 * MIB,
  waitForRoomMs: 10_000,
  bodyStallMs: 30_000,
  /** Twice what 200 collectors need to post five batches a second each. */
  tokenRequestsPerSecond: 2000,
  burstSeconds: 5,
};
