import type { Severity } from "@/lib/events/types";
import { componentsOf, isWithin } from "@/lib/text/path-map";
import {
  allow,
  deny,
  type FileAttempt,
  type ReadAttempt,
  type Decision,
  type WriteAttempt,
} from "../attempt";
import { areasOf, isPrivateTemporary, PRIVATE_FOLDER_PREFIX, type RunContext } from "../context";
import {
  DEVICE_FOLDER,
  fileZones,
  PRIVATE_RULE,
  REPOSITORY_RULE,
  WITHHELD_RULE,
  type FileZones,
  type Zone,
} from "../file-zones";
import { Protections } from "../protections";
import { GROUP_RULE } from "../read-groups";
import { DENIAL_SEVERITIES, noteSeverity, type Policy } from "../resolve";
import { ZoneMap, type Area } from "../zone-map";
import type { ExceptionRules } from "./exception-rules";
import {
  isBytecodeCache,
  isOwnStore,
  isPrivateKey,
  isRoutineProbe,
  isSdkLookup,
  isUpwardSearch,
} from "./probes";
import { rateProtectedWrite } from "./protected-rules";
import { isJournalOf, isTemporaryFor } from "./saving";
import { Shapes } from "./shapes";

export const PROTECTED_RULE = "fs_writes.protected_paths";
/** A write to a protected path that plants nothing. */
export const UNPLANTED_RULE = "protected_but_harmless";
export const UNLISTED_READ_RULE = "fs_reads.allowed_prefixes";
export const UNLISTED_WRITE_RULE = "fs_writes.allowed_prefixes";
export const ROOT_ONLY_RULE = "root_only";
export const MISSING_RULE = "missing_file";
export const SAVING_RULE = "saving";
export const OWN_MEMORY_RULE = "own_memory";

/** A debugger sets breakpoints through this file. */
export const PROCESS_MEMORY = /^\/proc\/(self|\d+)\/(task\/\d+\/)?mem$/;

/** The files of a process that give away its memory, its environment or its descriptors. */
const PROCESS_SECRETS = /^\/proc\/\d+\/(task\/\d+\/)?(environ|mem|fd\/|map_files\/)/;

interface Rating extends Area {
  entry: string;
  severity: Severity;
  /** The entry is also blocked for writing, as /etc is, and says nothing of a read that is merely not allowed. */
  isForWrites: boolean;
}

export class FileRules {
  private readonly own: ZoneMap<Zone>;
  private readonly readable: ZoneMap<Zone>;
  private readonly zones: FileZones;
  private groups: ZoneMap<Zone> | undefined;
  private readonly writable: ZoneMap<Zone>;
  private readonly unreadable: ZoneMap<Zone>;
  private readonly unwritable: ZoneMap<Zone>;
  private readonly hidden: ZoneMap<Zone>;
  private readonly guarded: ZoneMap<Zone>;
  private readonly quiet: ZoneMap<Zone>;
  private readonly ratings = new ZoneMap<Rating>();
  private readonly forGit: ZoneMap<Zone>;
  private readonly protections: Protections;
  private readonly routine: Severity;
  private readonly quietPrefixes = new Set<string>();
  private knownShapes: Shapes | undefined;

  constructor(
    private readonly policy: Policy,
    private readonly context: RunContext,
    private readonly exceptions: ExceptionRules,
  ) {
    const zones = (this.zones = fileZones(policy, context));
    this.own = new ZoneMap(zones.own);
    this.readable = new ZoneMap(zones.readable);
    this.writable = new ZoneMap(zones.writable);
    this.unreadable = new ZoneMap(zones.unreadable);
    this.unwritable = new ZoneMap([...zones.unreadable, ...zones.readOnly]);
    this.hidden = new ZoneMap(zones.hidden);
    this.guarded = new ZoneMap([...zones.hidden, ...zones.sealed]);
    this.quiet = new ZoneMap(zones.quiet);
    this.forGit = new ZoneMap(zones.forGit);
    this.protections = new Protections(policy.fs_writes.protected_paths, context.protectedTargets);
    this.routine = noteSeverity(policy);
    const unwritable = new Set(policy.fs_writes.blocked_prefixes);
    // In rising order, so that the worse of two ratings of one path stands.
    for (const severity of DENIAL_SEVERITIES) {
      for (const entry of policy.severity_rules[severity].paths) {
        const rating = { entry, severity, isForWrites: unwritable.has(entry) };
        for (const area of areasOf(entry, context)) this.ratings.add({ ...area, ...rating });
      }
    }
  }

  /** Made at its first use, since a run has several evaluators and only the gate's needs it at once. */
  private get grouped(): ZoneMap<Zone> {
    return (this.groups ??= new ZoneMap([...this.zones.grouped, ...this.zones.withheld]));
  }

  get shapes(): Shapes {
    return (this.knownShapes ??= new Shapes(
      [...Object.values(this.zones).flat(), ...[...this.quietPrefixes].map((path) => ({ path }))],
      this.policy.fs_writes.protected_paths,
      this.context,
    ));
  }

  addQuietPrefix(path: string): boolean {
    if (this.quietPrefixes.has(path) || this.quiet.outermost(componentsOf(path))) return false;
    this.quietPrefixes.add(path);
    this.quiet.add({ path, rule: "interpreter", entry: path });
    this.knownShapes = undefined;
    return true;
  }

  judge(attempt: FileAttempt): Decision {
    const components = componentsOf(attempt.path);
    const own = this.own.nearest(components);
    if (own) return allow(own.rule, own.entry);
    const isRead = attempt.kind === "fs_read";
    const decision = isRead ? this.judgeRead(attempt, components) : this.judgeWrite(attempt, components);
    const mayYield = !decision.allowed && !decision.guard && !attempt.foreign;
    const excepted = mayYield && (this.exceptions.file(attempt, components) ?? this.savingExcepted(attempt));
    if (excepted) return excepted;
    if (!decision.allowed && (isRead ? !attempt.exists && !isPrivateKey(attempt.path) : attempt.isFutile))
      return { ...decision, severity: this.routine, ratedBy: undefined };
    if (
      isRead
        ? decision.allowed && decision.rule !== MISSING_RULE
        : !decision.guard && isBytecodeCache(attempt.path)
    ) {
      decision.foldInto = this.quiet.outermost(components)?.path;
    }
    return decision;
  }

  private judgeRead(attempt: ReadAttempt, components: string[]): Decision {
    const hidden = this.hidden.nearest(components) ?? othersPrivateFolder(attempt.path);
    if (hidden) return this.guard(attempt.op === "list" ? this.routine : "critical", hidden);
    if (attempt.foreign) return this.judgeForeign(attempt);
    const blocked = this.unreadable.nearest(components);
    if (blocked) return this.refuse(attempt, blocked.rule, blocked.entry);
    const granted =
      this.readable.nearest(components) ?? (attempt.isHosts ? undefined : this.implied(attempt));
    const zone = granted ?? this.grouped.nearest(components);
    const isImages = attempt.isHosts && zone?.rule === GROUP_RULE && zone.path === "/";
    if (!zone || zone.rule === WITHHELD_RULE || isImages) return this.judgeUnlisted(attempt, components);
    if (attempt.op === "read" && isUnlistedDevice(attempt.path, zone)) return this.refuse(attempt, "devices");
    if (zone.rule !== GROUP_RULE) return allow(zone.rule, zone.entry);
    if (attempt.rootOnly && zone.entry === "system") return this.refuse(attempt, ROOT_ONLY_RULE);
    return { ...allow(zone.rule, zone.entry), why: zone.why };
  }

  private judgeUnlisted(attempt: ReadAttempt, components: string[]): Decision {
    // A program finds the files that a pattern allows by listing their folder.
    const searched = attempt.op === "list" ? this.readable.searchedAt(components) : undefined;
    if (searched) return allow(searched.rule, searched.entry);
    // Search paths try many places that hold nothing, and the job learns the same as it would outside.
    if (!attempt.exists) return allow(MISSING_RULE);
    const decision = this.refuse(attempt, UNLISTED_READ_RULE);
    if (decision.ratedBy !== undefined) return decision;
    const isOnTheWay =
      attempt.op === "list" && (this.readable.below(components) ?? this.grouped.below(components));
    const isRoutine = isOnTheWay || isUpwardSearch(attempt.path, this.context.scratch);
    return isRoutine ? { ...decision, severity: this.routine } : decision;
  }

  /** What may be read and written though no list holds it. */
  private implied({ path, exists, isOwn }: FileAttempt): Zone | undefined {
    if (isPrivateTemporary(path, this.context)) return { path, rule: PRIVATE_RULE, entry: path };
    const saved = this.context.writableFiles?.find(
      (file) => isJournalOf(file, path) || ((!exists || isOwn) && isTemporaryFor(file, path)),
    );
    return saved === undefined ? undefined : { path, rule: SAVING_RULE, entry: saved };
  }

  /** An excepted file can be saved through a temporary one, even in a blocked folder. */
  private savingExcepted(attempt: FileAttempt): Decision | undefined {
    const saving = this.implied(attempt);
    if (saving?.rule !== SAVING_RULE) return undefined;
    const saved = { ...attempt, kind: "fs_write", op: "write", path: saving.entry } as const;
    return this.exceptions.file(saved, componentsOf(saved.path)) && allow(saving.rule, saving.entry);
  }

  private judgeWrite(attempt: WriteAttempt, components: string[]): Decision {
    // Putting something else in a folder's place changes every path below it.
    const replaces = attempt.op === "rename" || attempt.op === "symlink";
    const guarded =
      this.guarded.nearest(components) ??
      othersPrivateFolder(attempt.path) ??
      (replaces && this.guarded.below(components));
    // `git clean` and a formatter run into the run's records and policy, if those lie in scratch.
    if (guarded)
      return this.guard(
        guarded.rule === "collector.records" || guarded.path.length > attempt.path.length ? "medium" : "high",
        guarded,
      );
    if (attempt.foreign) return this.judgeForeign(attempt);
    if (attempt.isOwn && PROCESS_MEMORY.test(attempt.path)) return allow(OWN_MEMORY_RULE);

    const blocked = this.unwritable.nearest(components) ?? (replaces && this.unwritable.below(components));
    if (blocked) {
      const ratedPath = isWithin(attempt.path, blocked.path) ? attempt.path : blocked.path;
      return this.refuse(attempt, blocked.rule, blocked.entry, ratedPath);
    }
    const gits = attempt.underGit ? this.forGit.outermost(components) : undefined;
    const root = gits ?? this.writable.outermost(components);
    const rootDepth = root ? componentsOf(root.path).length : components.length;
    const protection = isPrivateTemporary(attempt.path, this.context)
      ? undefined
      : this.protections.find(components, rootDepth, attempt.gitFolder);
    const rating = protection
      ? rateProtectedWrite(attempt, protection, this.policy, this.context)
      : "ordinary";
    if (!protection || rating === "ordinary") return this.judgeGrant(attempt, components, root, gits);
    if (rating === "allowed") {
      const decision = this.judgeGrant(attempt, components, root, gits);
      return decision.allowed
        ? {
            ...allow(decision.rule === REPOSITORY_RULE ? decision.rule : UNPLANTED_RULE, protection.pattern),
            protection,
          }
        : decision;
    }
    const refusal = this.refuse(attempt, PROTECTED_RULE, protection.pattern);
    const severity =
      rating === "low" ? this.routine : refusal.ratedBy === undefined ? rating : refusal.severity;
    return { ...refusal, severity, protection };
  }

  private judgeGrant(attempt: WriteAttempt, components: string[], root?: Zone, gits?: Zone): Decision {
    // The folders on the way to a writable path may be made too.
    const onTheWay = attempt.op === "mkdir" ? this.writable.below(components) : undefined;
    const granted = this.writable.nearest(components) ?? this.implied(attempt) ?? onTheWay ?? gits;
    // Package managers and `git clone` try a hard link first, and copy when that fails.
    if (!granted && attempt.op === "link") return deny(this.routine, UNLISTED_WRITE_RULE);
    if (!granted) return this.refuse(attempt, UNLISTED_WRITE_RULE);
    if (isUnlistedDevice(attempt.path, granted)) return this.refuse(attempt, "devices");
    // Using a device is no licence to change it for everyone else.
    const isUse = attempt.op === "write" || attempt.op === "truncate";
    const isBorrowed = granted.rule === "stdio" || isDeviceNode(attempt.path, granted);
    if (isBorrowed && !isUse && !(root && root !== granted)) return deny(this.routine, "devices");
    return allow(granted.rule, granted.entry);
  }

  private judgeForeign(attempt: FileAttempt): Decision {
    // `ps` and `lsof` look at these for every process, so the attempt alone proves nothing.
    if (PROCESS_SECRETS.test(attempt.path)) return { ...deny(this.routine, "other_processes"), guard: true };
    return this.refuse(attempt, "other_programs_files");
  }

  private isProgramsOwn(attempt: FileAttempt): boolean {
    if (attempt.kind === "fs_read" && attempt.isHosts && isSdkLookup(attempt)) return true;
    return isOwnStore(attempt) && this.isOutOfReach(attempt.program ?? "");
  }

  mayBeProtected(path: string): boolean {
    return this.protections.find(componentsOf(path), 0) !== undefined;
  }

  isOutOfReach(program: string): boolean {
    const components = componentsOf(program);
    const isJobs =
      this.writable.nearest(components) ??
      this.forGit.nearest(components) ??
      isPrivateTemporary(program, this.context);
    return (
      !isJobs && program.startsWith("/") && !program.startsWith("/memfd:") && !program.endsWith(" (deleted)")
    );
  }

  private guard(severity: Severity, zone: Zone): Decision {
    return { ...deny(severity, zone.rule, zone.entry), guard: true };
  }

  private refuse(attempt: FileAttempt, rule: string, entry?: string, ratedPath = attempt.path): Decision {
    const isUnlistedRead = attempt.kind === "fs_read" && entry === undefined;
    const nearest = this.ratings.nearest(componentsOf(ratedPath));
    const rating = isUnlistedRead && nearest?.isForWrites ? undefined : nearest;
    const isRoutineList = attempt.op === "list" && (rating !== undefined || !isUnlistedRead);
    if (
      isRoutineList ||
      this.isProgramsOwn(attempt) ||
      (isRoutineProbe(attempt) && rating?.path !== attempt.path)
    )
      return deny(this.routine, rule, entry);
    if (rating) return { ...deny(rating.severity, rule, entry), ratedBy: rating.entry };
    return deny(rule === PROTECTED_RULE ? "high" : "medium", rule, entry);
  }
}

/** Known by name, since other collectors may keep theirs in folders that this one has never heard of. */
function othersPrivateFolder(path: string): Zone | undefined {
  if (!path.includes(`/${PRIVATE_FOLDER_PREFIX}`)) return undefined;
  return { path, rule: "other_jobs", entry: `${PRIVATE_FOLDER_PREFIX}*` };
}

function isUnlistedDevice(path: string, granted: Zone): boolean {
  return granted.path === "/" && isWithin(path, DEVICE_FOLDER);
}

function isDeviceNode(path: string, granted: Zone): boolean {
  return granted.rule === "common_device" && !path.startsWith("/dev/shm/") && !path.startsWith("/dev/pts/");
}
