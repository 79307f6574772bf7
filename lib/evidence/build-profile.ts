import type { RunRecord } from "../policy/run-record";
import type { ObservedEvent } from "../policy/suggest/learn";
import { listsOf } from "./content";
import { coverageOf } from "./coverage";
import { DistinctEvents } from "./distinct-events";
import { checksumOf, idOf, PROFILE_FORMAT, PROFILE_VERSION, type Profile, type ProfiledRun } from "./profile";

/** Makes a run's profile from its events. The collector and the console both use it, and so agree. */
export class ProfileBuilder {
  private readonly events: DistinctEvents;

  constructor({ facts }: Pick<RunRecord, "facts">) {
    this.events = new DistinctEvents(facts?.privateFolder && `${facts.privateFolder}/tmp`);
  }

  /** In the order of `seq`. */
  add(event: ObservedEvent): void {
    this.events.add(event);
  }

  /** `isWhole`: none of the run's events is known to be missing. */
  build(record: RunRecord, isWhole: boolean): Profile {
    const run = profiledRun(record);
    const events = this.events.list();
    const seen = { ...listsOf(events, run), policy_hash: record.policy?.hash ?? null };
    const sight = { fromCollector: record.collector_version !== undefined, isWhole };
    const content = { ...seen, coverage: coverageOf(seen, run, sight, this.events) };
    const { counters } = this.events;
    const profile = { format: PROFILE_FORMAT, version: PROFILE_VERSION, run_id: idOf(content) } as const;
    const whole = { ...profile, content, run, counters, events };
    return { ...whole, sha256: checksumOf(whole) };
  }
}

function profiledRun(record: RunRecord): ProfiledRun {
  const { id, analysis_id, command, host, mode, started_at, facts } = record;
  const run: ProfiledRun = {
    id,
    analysis_id,
    command,
    host,
    mode,
    isolation: record.isolation ?? null,
    policy_name: record.policy?.name ?? null,
    started_at,
    finished_at: record.finished_at ?? null,
    outcome: record.outcome ?? null,
    exit_code: record.exit_code ?? null,
    home: record.home ?? null,
    scratch: record.scratch ?? null,
    private_folder: facts?.privateFolder ?? null,
    job_home: facts?.jobHome,
    private_temporary: facts?.privateTemporary,
    cores: facts?.cores ?? 1,
    links: facts?.aliases ?? {},
  };
  // Canonical JSON has no spelling for half a character, which a shortened argument can end in.
  return JSON.parse(
    JSON.stringify(run, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
  );
}
