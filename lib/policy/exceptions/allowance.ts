import { lastComponent } from "@/lib/text/path-map";
import type { Attempt } from "../attempt";
import { Evaluator } from "../engine/evaluator";
import { RUNAWAY } from "../engine/process-rules";
import type { Allowance, PolicyException } from "../exception";
import { hostAndPort } from "../hosts";
import { portablePath } from "../portable-path";
import { looksTemporary, parentOf } from "./generated-names";
import { type Folders, normalAllowance } from "./values";

/** An allowance, or a sentence that says why there can be none. */
export type Remedy = Allowance | { refusal: string };

export const GUARD_REFUSAL = "This rule guards the collector itself, and no exception lifts it.";

export function withExceptions({ policy, context }: Evaluator, added: readonly PolicyException[]): Evaluator {
  return new Evaluator({ ...policy, exceptions: [...policy.exceptions, ...added] }, context);
}

/** The evaluator as it would be if the allowance were approved. */
export function withAllowance(evaluator: Evaluator, allowance: Allowance): Evaluator {
  return withExceptions(evaluator, [{ ...allowance, id: "proposal", expires_at: null }]);
}

/** What might let the attempt pass, in order of preference. Only the evaluator can say which does. */
function candidatesFor(attempt: Attempt, folders: Folders): Allowance[] {
  switch (attempt.kind) {
    case "fs_read":
      return [{ kind: "read", target: portablePath(attempt.path, folders) }];
    case "fs_write":
      // A name that the job made up will be another in the next run.
      return (
        attempt.exists || !looksTemporary(lastComponent(attempt.path))
          ? [attempt.path]
          : [parentOf(attempt.path), attempt.path]
      ).map((path) => ({ kind: "write", target: portablePath(path, folders) }));
    case "process_exec":
      return [
        { kind: "program", target: attempt.path },
        { kind: "read", target: portablePath(attempt.path, folders) },
      ];
    case "dns_query":
      return [{ kind: "host", target: attempt.host }];
    case "net_listen": {
      // Port 0 asks for any free one.
      const { address, port } = attempt;
      return [{ kind: "listener", target: port === 0 ? address : hostAndPort(address, port) }];
    }
    case "net_connect": {
      if (attempt.protocol === "unix") {
        return [{ kind: "unix_socket", target: portablePath(attempt.path, folders) }];
      }
      const { host, address, port } = attempt;
      const names = host === undefined ? [] : [host, `${host}:${port}`];
      const addresses = address === undefined ? [] : [hostAndPort(address, port)];
      return [
        ...names.map((target): Allowance => ({ kind: "host", target })),
        ...addresses.map((target): Allowance => ({ kind: "address", target })),
      ];
    }
    // The job was stopped on its way up, so the count that it reached says nothing of the count that it needs.
    case "process_fanout":
      return [{ kind: "fanout", target: String(Math.max(RUNAWAY.fanout, attempt.value * 2)) }];
    case "process_depth":
      return [{ kind: "depth", target: String(Math.max(RUNAWAY.depth, attempt.value * 2)) }];
    case "syscall":
    case "capability":
      return [];
  }
}

/** The least that lets an attempt pass which the evaluator denies. */
export function narrowestAllowance(attempt: Attempt, evaluator: Evaluator): Remedy {
  const { guard, rule } = evaluator.judge(attempt);
  if (guard) return { refusal: GUARD_REFUSAL };
  if (attempt.kind === "syscall") return { refusal: "No policy or exception permits this system call." };

  const candidates = candidatesFor(attempt, evaluator.context).map((candidate) =>
    normalAllowance(candidate, evaluator.context),
  );
  return (
    candidates.find((each) => "kind" in each && withAllowance(evaluator, each).judge(attempt).allowed) ??
    candidates.find((each) => "refusal" in each) ?? { refusal: `No single exception lifts the rule ${rule}.` }
  );
}
