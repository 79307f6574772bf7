import type { KeyObject } from "node:crypto";

export interface SealKeys {
  /** Undefined when the console could not keep a key. It then seals nothing. */
  signing: KeyObject | undefined;
  /** The signing key's public half, then former keys. */
  trusted: KeyObject[];
}
