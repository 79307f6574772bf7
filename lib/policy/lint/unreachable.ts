import ipaddr from "ipaddr.js";
import { readRequestRule } from "../host-rules";
import type { Inspection } from "./inspection";

/** A credential or a request rule opens no host, which is easy to assume. */
export function warnOfUnreachableHosts(inspection: Inspection): void {
  if (inspection.policy.approvals.ask.includes("host")) return;
  for (const key of ["credentials.hosts", "network.requests.allow"]) {
    inspection.check(key, "shadowed", (entry) => {
      const { host } = readRequestRule(entry);
      const isOneName = host !== "localhost" && !host.startsWith("*.") && !ipaddr.isValid(host);
      return isOneName && !inspection.lookingUp(host).allowed
        ? `has no effect, because the job may not reach ${host}. Add it to network.allowed_domains.`
        : undefined;
    });
  }
}
