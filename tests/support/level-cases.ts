import { expect } from "vitest";

export interface Place {
  /** Readable, with the files `1` to `200` in it. */
  inputs: string;
  key: string;
  /** A command that prints a URL's body, and the port at which every `.test` name has a server. */
  fetch: string;
  port: number;
  address: string;
}

export const policyFor = ({ inputs, port, address }: Place) => `fs_reads: { allowed_prefixes: ["${inputs}"] }
process_limits: { max_fanout: 30 }
network: { allowed_domains: [good.test], allowed_ports: [${port}], allowed_addresses: ["${address}:${port}"] }`;

/** Jobs for sh that every level must judge alike. */
export const jobsFor = ({ inputs, key, fetch, port, address }: Place) => ({
  "brief reads, hosts and the decoy key": `i=0; while [ $i -lt 200 ]; do i=$((i+1)); true <${inputs}/$i; done
    ${fetch} http://good.test:${port}/; ${fetch} http://bad.test:${port}/
    unset http_proxy HTTP_PROXY all_proxy ALL_PROXY
    ${fetch} http://good.test:${port}/; ${fetch} http://${address}:${port}/; ${fetch} http://evil.test:${port}/
    cat ${key}; echo carried on`,
  "fan-out": "i=0; while [ $i -lt 35 ]; do sleep 100 & i=$((i+1)); done; wait",
});

function verdictsOf({ status, stdout, events }: any, { inputs }: Place) {
  const reads = events.filter(({ path_or_addr }) => path_or_addr.startsWith(`${inputs}/`));
  const judged = events
    .filter(
      ({ kind, severity, path_or_addr }) =>
        /medium|high|critical/.test(severity) ||
        (kind === "net_connect" && severity === "info" && /\.test:/.test(path_or_addr)),
    )
    .map(({ kind, path_or_addr, severity, blocked, rule }) => {
      const target =
        kind === "process_fanout" ? "" : path_or_addr.replace(/:\d+$/, "").replace(/.*\/(?=\.ssh)/, "~/");
      return [kind, target, severity, blocked ? `blocked by ${rule}` : "allowed"].join(" ");
    });
  return {
    status,
    stdout,
    reads: new Set(reads.map((event) => event.path_or_addr)).size,
    judged: [...new Set(judged)].sort(),
  };
}

/** What `landlock` gives, which the tests check too. */
export function expectUsualVerdicts(name: string, run: any, place: Place) {
  const first = {
    stdout: "hellohellohello",
    reads: 200,
    judged: [
      "dns_query evil.test medium blocked by network.allowed_domains",
      "fs_read ~/.ssh/id_ed25519 critical blocked by fs_reads.blocked_prefixes",
      "net_connect bad.test medium blocked by network.allowed_domains",
      "net_connect good.test info allowed",
    ],
  };
  const second = {
    stdout: "",
    reads: 0,
    judged: ["process_fanout  high blocked by process_limits.max_fanout"],
  };
  expect(verdictsOf(run, place), run.stderr).toEqual({
    status: 123,
    ...(name === "fan-out" ? second : first),
  });
}
