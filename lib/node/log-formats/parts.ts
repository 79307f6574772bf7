import { createHash } from "node:crypto";
import { hasImportTime, UNKNOWN_HOST } from "@/lib/events/imported";
import { isAtLeast, type Observation, type Severity } from "@/lib/events/types";
import { homeOf, type Folders } from "./judge";
import type { RawEvent } from "./raw-event";
import { scrubText } from "./scrub";
import { stringOf } from "./values";

/** Further hosts and runs share one last part, so that memory has a bound. */
export const MAX_PARTS = 10_000;
const MAX_HOST_LENGTH = 255;
const MAX_FOLDER_LENGTH = 1024;

/** The events of one host, or of one run of the source's. Each part becomes a run. */
export interface Part extends Folders {
  index: number;
  host: string;
  events: number;
  untimed: number;
  startedAt: string;
  finishedAt: string;
  /** Of the worst event that is in a home folder. That folder is the run's `~`. */
  homeRating?: Severity;
}

export function emptyPart(index: number, host: string): Part {
  return { index, host, events: 0, untimed: 0, startedAt: "", finishedAt: "" };
}

export function addToPart(part: Part, event: Observation, folders: Folders): void {
  const { ts, severity, path_or_addr: target, raw_detail: detail } = event;
  if (part.events++ === 0 || ts < part.startedAt) part.startedAt = ts;
  if (ts > part.finishedAt) part.finishedAt = ts;
  if (hasImportTime(event)) part.untimed++;

  const folder = (path: unknown): string | undefined => {
    const text = stringOf(path);
    return text && text.length <= MAX_FOLDER_LENGTH ? text : undefined;
  };
  // An audit log's first event names its folders.
  if (event.kind === "other" && target === "isolation" && folder(detail?.home)) {
    Object.assign(part, {
      home: folder(detail?.home),
      scratch: folder(detail?.scratch),
      homeRating: "critical",
    });
  } else if (!part.homeRating || !isAtLeast(part.homeRating, severity)) {
    const home = folder(homeOf(target, folders));
    if (home) Object.assign(part, { home, homeRating: severity });
  }
}

export class Parts {
  private readonly byKey = new Map<string, Part>();
  private last: { host?: string; run?: string; part: Part } | undefined;

  constructor(private readonly defaultHost = UNKNOWN_HOST) {}

  get all(): Part[] {
    return [...this.byKey.values()];
  }

  of({ host, run }: Pick<RawEvent, "host" | "run">): Part {
    if (this.last && this.last.host === host && this.last.run === run) return this.last.part;
    const own = createHash("sha256")
      .update(JSON.stringify([host, run]))
      .digest("base64");
    const fits = this.byKey.has(own) || this.byKey.size < MAX_PARTS - 1;
    const key = fits ? own : "";
    const part =
      this.byKey.get(key) ??
      emptyPart(this.byKey.size, fits ? scrubText(host ?? this.defaultHost, MAX_HOST_LENGTH) : UNKNOWN_HOST);
    this.byKey.set(key, part);
    this.last = { host, run, part };
    return part;
  }
}
