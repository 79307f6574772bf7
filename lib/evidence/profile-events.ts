import { plainContext, type RunContext } from "../policy/context";
import { contextOfRun } from "../policy/recorded/recorded";
import type { Profile, ProfiledEvent } from "./profile";

/** What a policy's `~` and `.` stood for in the profiled run. */
export function contextOfProfile({ run }: Profile): RunContext {
  const own = {
    privateFolder: run.private_folder ?? undefined,
    jobHome: run.job_home,
    privateTemporary: run.private_temporary,
  };
  const facts = { ...plainContext("", ""), ...own, cores: run.cores, aliases: run.links };
  return contextOfRun({ ...run, facts });
}

/** All that a policy has a say in. A profile keeps the peaks of the process tree in place of its events. */
export function judgeableEvents({ events, counters }: Profile): ProfiledEvent[] {
  const peak = { path_or_addr: "", severity: "info", allowed: true, blocked: false, count: 1 } as const;
  return [
    ...events,
    { ...peak, kind: "process_depth", raw_detail: { depth: counters.peak_depth } },
    { ...peak, kind: "process_fanout", raw_detail: { children: counters.peak_fanout } },
  ];
}
