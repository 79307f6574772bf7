import type { EventKind, RunMode, RunOutcome, Severity } from "../events/types";
import { digestOf } from "./canonical";

export const PROFILE_FORMAT = "sandbox-audit profile";
export const PROFILE_VERSION = 1;
const ID_DIGITS = 16;

/** The lists of a profile that hold plain names. */
export const NAME_LISTS = [
  "files_read",
  "files_written",
  "programs",
  "hosts",
  "lookups",
  "listeners",
  "capabilities",
] as const;
export type NameList = (typeof NAME_LISTS)[number];

export const PROFILE_PARTS = [...NAME_LISTS, "denials", "counters", "degradations", "policy_hash"] as const;
export type ProfilePart = (typeof PROFILE_PARTS)[number];

/** From worst to best. `sampled`: what is listed happened, and more may have. */
export const COVERAGES = ["not_observed", "sampled", "full"] as const;
export type Coverage = (typeof COVERAGES)[number];

export interface Denial {
  kind: EventKind;
  target: string;
  severity: Severity;
  rule: string | null;
  blocked: boolean;
}

/** What a run did, with nothing that differs between two runs that did the same. Every list is sorted. */
export interface ProfileContent extends Record<NameList, string[]> {
  denials: Denial[];
  /** Their ids. */
  degradations: string[];
  policy_hash: string | null;
  coverage: Record<ProfilePart, Coverage>;
}

export interface ProfiledRun {
  id: string;
  analysis_id: string;
  command: string[];
  host: string;
  mode: RunMode;
  isolation: string | null;
  policy_name: string | null;
  started_at: string;
  finished_at: string | null;
  outcome: RunOutcome | null;
  exit_code: number | null;
  home: string | null;
  scratch: string | null;
  private_folder: string | null;
  /** Absent where the job had none. */
  job_home?: string;
  private_temporary?: { folders: string[]; shared: string[] };
  cores: number;
  /** The real paths behind those of the policy's paths that are links. */
  links: Record<string, string[]>;
}

export interface Counters {
  attempts: number;
  denied: number;
  processes: number;
  peak_depth: number;
  peak_fanout: number;
  bytes_sent: number;
  bytes_received: number;
}

/** Events that differ only in time, process and arguments, as one. */
export interface ProfiledEvent {
  kind: EventKind;
  path_or_addr: string;
  severity: Severity;
  allowed: boolean;
  blocked: boolean;
  count: number;
  rule?: string;
  raw_detail: Record<string, unknown>;
}

export interface Profile {
  format: typeof PROFILE_FORMAT;
  version: number;
  /** Names `content` alone. */
  run_id: string;
  content: ProfileContent;
  run: ProfiledRun;
  counters: Counters;
  events: ProfiledEvent[];
  /** Of everything else in the profile. */
  sha256: string;
}

export function idOf(content: unknown): string {
  return `sandbox_${digestOf(content).slice(0, ID_DIGITS)}`;
}

export function checksumOf(profile: object): string {
  return digestOf({ ...profile, sha256: undefined });
}

/** Why a profile is not as it was written. It takes the JSON as read, so that an added field counts too. */
export function profileFault(json: Record<string, unknown>): string | undefined {
  const id = idOf(json.content);
  if (id !== json.run_id) return `Its content has the id ${id}, which is not the one that it states.`;
  return checksumOf(json) === json.sha256 ? undefined : "It does not match its checksum.";
}

/** Indented for reading, but with an event on each line. */
export function profileText({ events, ...rest }: Profile): string {
  const lines = events.map((event) => `\n    ${JSON.stringify(event)}`).join(",");
  return `${JSON.stringify(rest, null, 2).slice(0, -2)},\n  "events": [${lines}\n  ]\n}\n`;
}
