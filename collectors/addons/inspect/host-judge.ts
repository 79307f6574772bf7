import { isIP } from "node:net";
import { isLoopback } from "@/lib/policy/addresses";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { normalHost } from "@/lib/policy/hosts";
import type { Policy } from "@/lib/policy/resolve";
import type { HostJudge } from "./finding";

/** No name is looked up. What stays on the machine is no upload. */
export function hostJudge(policy: Policy): HostJudge {
  const evaluator = new Evaluator(policy, plainContext("/nonexistent", "/nonexistent"));
  return (written, port) => {
    const host = normalHost(written) ?? written.replace(/^\[|\]$/g, "");
    const isAddress = isIP(host) !== 0;
    if (isAddress ? isLoopback(host) || host === "0.0.0.0" : /(?:^|\.)localhost$/.test(host)) return true;
    const target = isAddress ? { address: host } : { host };
    return evaluator.judge({ kind: "net_connect", protocol: "tcp", port, ...target }).allowed;
  };
}
