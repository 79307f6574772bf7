import type { Severity } from "@/lib/events/types";
import { allow, deny, type FileAttempt, type ReadAttempt, type Verdict, type WriteAttempt } from "./attempt";
import { realPathsOf, type RunContext } from "./context";
import type { ExceptionRules } from "./exception-rules";
import { DEVICE_FOLDER, fileZones, type Zone } from "./file-zones";
import { componentsOf, isWithin, lastComponent, PathMap } from "./path-map";
import { isBytecodeCache, isRoutineProbe } from "./probes";
import { ProtectedPatterns } from "./protected-paths";
import { DENIAL_SEVERITIES, noteSeverity, type Policy } from "./resolve";

export const PROTECTED_RULE = "fs_writes.protected_paths";

/** The files of a process that give away its memory, its environment or its descriptors. */
const PROCESS_SECRETS = /^\/proc\/\d+\/(task\/\d+\/)?(environ|mem|fd\/|map_files\/)/;

function mapOf(zones: readonly Zone[]): PathMap<Zone> {
  const map = new PathMap<Zone>();
  for (const zone of zones) map.set(componentsOf(zone.path), zone);
  return map;
}

export class FileRules {
  private readonly readable: PathMap<Zone>;
  private readonly writable: PathMap<Zone>;
  private readonly unreadable: PathMap<Zone>;
  private readonly unwritable: PathMap<Zone>;
  private readonly hidden: PathMap<Zone>;
  private readonly guarded: PathMap<Zone>;
  private readonly quiet: PathMap<Zone>;
  private readonly ratings = new PathMap<{ path: string; entry: string; severity: Severity }>();
  private readonly patterns: ProtectedPatterns;
  private readonly routine: Severity;

  constructor(
    policy: Policy,
    private readonly context: RunContext,
    private readonly exceptions: ExceptionRules,
  ) {
    const zones = fileZones(policy, context);
    this.readable = mapOf(zones.readable);
    this.writable = mapOf(zones.writable);
    this.unreadable = mapOf(zones.unreadable);
    this.unwritable = mapOf([...zones.unreadable, ...zones.readOnly]);
    this.hidden = mapOf(zones.hidden);
    this.guarded = mapOf([...zones.hidden, ...zones.sealed]);
    this.quiet = mapOf(zones.quiet);
    this.patterns = new ProtectedPatterns(policy.fs_writes.protected_paths);
    this.routine = noteSeverity(policy);
    // In rising order, so that the worse of two ratings of one path stands.
    for (const severity of DENIAL_SEVERITIES) {
      for (const entry of policy.severity_rules[severity].paths) {
        for (const path of realPathsOf(entry, context)) {
          this.ratings.set(componentsOf(path), { path, entry, severity });
        }
      }
    }
  }

  addQuietPrefix(path: string): void {
    this.quiet.set(componentsOf(path), { path, rule: "interpreter", entry: path });
  }

  judge(attempt: FileAttempt): Verdict {
    const components = componentsOf(attempt.path);
    const isRead = attempt.kind === "fs_read";
    const verdict = isRead ? this.judgeRead(attempt, components) : this.judgeWrite(attempt, components);
    const mayYield = !verdict.allowed && !verdict.guard && !attempt.foreign;
    const excepted = mayYield && this.exceptions.file(attempt, components);
    if (excepted) return excepted;
    if (isRead ? verdict.allowed : !verdict.guard && isBytecodeCache(attempt.path)) {
      verdict.foldInto = this.quiet.outermost(components)?.path;
    }
    return verdict;
  }

  private judgeRead(attempt: ReadAttempt, components: string[]): Verdict {
    const hidden = this.hidden.nearest(components);
    if (hidden) return this.guard(attempt.op === "list" ? this.routine : "critical", hidden);
    if (attempt.foreign) return this.judgeForeign(attempt);
    const blocked = this.unreadable.nearest(components);
    if (blocked) return this.refuse(attempt, blocked.rule, blocked.entry);
    const granted = this.readable.nearest(components);
    if (!granted) return this.refuse(attempt, "fs_reads.allowed_prefixes");
    if (attempt.op === "read" && isUnlistedDevice(attempt.path, granted)) {
      return this.refuse(attempt, "devices");
    }
    return allow(granted.rule, granted.entry);
  }

  private judgeWrite(attempt: WriteAttempt, components: string[]): Verdict {
    // Putting something else in a folder's place changes every path below it.
    const replaces = attempt.op === "rename" || attempt.op === "symlink";
    const guarded = this.guarded.nearest(components) ?? (replaces && this.guarded.below(components));
    if (guarded) return this.guard("high", guarded);
    if (attempt.foreign) return this.judgeForeign(attempt);

    const blocked = this.unwritable.nearest(components) ?? (replaces && this.unwritable.below(components));
    if (blocked) {
      const ratedPath = isWithin(attempt.path, blocked.path) ? attempt.path : blocked.path;
      return this.refuse(attempt, blocked.rule, blocked.entry, ratedPath);
    }
    const root = this.writable.outermost(components);
    const pattern = this.protectedPattern(attempt, components, root, replaces);
    if (pattern) return this.refuse(attempt, PROTECTED_RULE, pattern);
    const granted = this.writable.nearest(components);
    // Package managers and `git clone` try a hard link first, and copy when that fails.
    if (!granted && attempt.op === "link") return deny(this.routine, "fs_writes.allowed_prefixes");
    if (!granted) return this.refuse(attempt, "fs_writes.allowed_prefixes");
    if (isUnlistedDevice(attempt.path, granted)) return this.refuse(attempt, "devices");
    // Using a device is no licence to change it for everyone else.
    const isUse = attempt.op === "write" || attempt.op === "truncate";
    const isBorrowed = granted.rule === "stdio" || isDeviceNode(attempt.path, granted);
    if (isBorrowed && !isUse && !(root && root !== granted)) return deny(this.routine, "devices");
    return allow(granted.rule, granted.entry);
  }

  private protectedPattern(
    attempt: WriteAttempt,
    components: string[],
    root: Zone | undefined,
    replaces: boolean,
  ): string | undefined {
    const { privateFolder } = this.context;
    if (attempt.inNewRepository || (privateFolder && isWithin(attempt.path, privateFolder))) return undefined;
    const match = this.patterns.match(components, root ? componentsOf(root.path).length : components.length);
    if (!match || match.whole) return match?.pattern;
    if (lastComponent(attempt.path) !== ".git") return replaces ? match.pattern : undefined;
    // In a linked worktree `.git` is a file that says where the hooks are.
    return attempt.exists && attempt.op !== "metadata" ? match.pattern : undefined;
  }

  private judgeForeign(attempt: FileAttempt): Verdict {
    // `ps` and `lsof` look at these for every process, so the attempt alone proves nothing.
    if (PROCESS_SECRETS.test(attempt.path)) return { ...deny(this.routine, "other_processes"), guard: true };
    return this.refuse(attempt, "other_programs_files");
  }

  private guard(severity: Severity, zone: Zone): Verdict {
    return { ...deny(severity, zone.rule, zone.entry), guard: true };
  }

  private refuse(attempt: FileAttempt, rule: string, entry?: string, ratedPath = attempt.path): Verdict {
    const rating = this.ratings.nearest(componentsOf(ratedPath));
    const ratedByName = rating?.path === attempt.path && attempt.op !== "list";
    if (isRoutineProbe(attempt) && !ratedByName) return deny(this.routine, rule, entry);
    if (rating) return { ...deny(rating.severity, rule, entry), ratedBy: rating.entry };
    if (rule === PROTECTED_RULE) return deny("high", rule, entry);
    // Search paths try many places that hold nothing.
    const foundNothing = attempt.kind === "fs_read" && !attempt.exists && entry === undefined;
    return deny(foundNothing ? this.routine : "medium", rule, entry);
  }
}

function isUnlistedDevice(path: string, granted: Zone): boolean {
  return granted.path === "/" && isWithin(path, DEVICE_FOLDER);
}

function isDeviceNode(path: string, granted: Zone): boolean {
  return granted.rule === "common_device" && !path.startsWith("/dev/shm/") && !path.startsWith("/dev/pts/");
}
