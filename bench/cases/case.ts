import type { Row } from "../report";
import type { Rig } from "../rig";

export interface Settings {
  /** Replaces each case's own number of rounds. */
  rounds?: number;
  /** Multiplies the size of each job. The targets are set for 1. */
  scale: number;
}

export type Case = (rig: Rig, settings: Settings) => Promise<Row | Row[]>;

export const scaled = (size: number, { scale }: Settings): number => Math.max(1, Math.round(size * scale));
export const grouped = (count: number): string => count.toLocaleString("en");
