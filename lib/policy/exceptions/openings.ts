import { withTilde } from "@/lib/events/describe";
import { isAtLeast, SEVERITIES } from "@/lib/events/types";
import type { Attempt, FileAttempt } from "../attempt";
import {
  homeOf,
  isMetadataAddress,
  METADATA_ADDRESSES,
  METADATA_PORTS,
  wayOutThroughSocket,
  waysOutThrough,
} from "../breadth";
import { expandPath } from "../context";
import type { Evaluator } from "../engine/evaluator";
import type { Allowance, Opening } from "../exception";
import { portablePath } from "../portable-path";
import { isAnchored } from "../protected-paths";
import { withAllowance } from "./allowance";

const ON_A_FILE = new Set(["write", "create", "truncate"]);

/** What an allowance opens that is rated high or critical, or is a way out, the worst first. */
export function openingsOf(allowance: Allowance, evaluator: Evaluator, cause?: Attempt): Opening[] {
  const found = findOpenings(allowance, evaluator, cause).sort(
    (a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity),
  );
  const byTarget = new Map<string, Opening>();
  for (const opening of found) byTarget.set(opening.target, { ...opening, ...byTarget.get(opening.target) });
  return [...byTarget.values()];
}

function findOpenings(allowance: Allowance, evaluator: Evaluator, cause?: Attempt): Opening[] {
  switch (allowance.kind) {
    case "read":
    case "write":
      return pathsOpened(allowance, evaluator, cause);
    case "address":
      return metadataOpened(allowance, evaluator);
    case "unix_socket": {
      const { target } = allowance;
      const found = wayOutThroughSocket(
        target.startsWith("@") ? target : expandPath(target, evaluator.context),
      );
      return found ? [{ ...found, target }] : [];
    }
    default:
      return [];
  }
}

function metadataOpened(allowance: Allowance, evaluator: Evaluator): Opening[] {
  const excepted = withAllowance(evaluator, allowance);
  const effect = "reach cloud metadata, which hands out the machine's credentials";
  const opened = METADATA_ADDRESSES.filter((address) =>
    METADATA_PORTS.some((port) => {
      const attempt: Attempt = { kind: "net_connect", protocol: "tcp", address, port };
      return excepted.judge(attempt).allowed && !evaluator.judge(attempt).allowed;
    }),
  );
  const [, bracketed, bare] = /^(?:\[([^/]+)\]|([^:/]+)):\d+$/.exec(allowance.target) ?? [];
  const single = allowance.target.includes("/") ? undefined : (bracketed ?? bare ?? allowance.target);
  if (opened.length === 0 && single && isMetadataAddress(single)) opened.push(single);
  return opened.map((target) => ({ target, severity: "critical", effect }));
}

function pathsOpened(allowance: Allowance, evaluator: Evaluator, cause?: Attempt): Opening[] {
  const { policy, context } = evaluator;
  const excepted = withAllowance(evaluator, allowance);
  const real = expandPath(allowance.target, context);
  const otherHome = withTilde(real, context.home) === real ? homeOf(real, context.home) : undefined;

  /** `like` is the path whose rating it takes. */
  const rated = (target: string, like = target): Opening[] => {
    const severity = attemptsOn(expandPath(target, context))
      .filter((attempt) => excepted.judge(attempt).allowed && !evaluator.judge(attempt).allowed)
      .map((attempt) => evaluator.judge({ ...attempt, path: expandPath(like, context) }).severity)
      .find((rating) => isAtLeast(rating, "high"));
    return severity ? [{ target, severity }] : [];
  };
  const named = sensitivePaths(evaluator);
  const itself = rated(allowance.target);
  const inOtherHome = otherHome
    ? [`~${real.slice(otherHome.length)}`, ...named.filter((path) => path.startsWith("~/"))].flatMap((path) =>
        rated(otherHome + path.slice(1), path),
      )
    : [];

  const isFile = cause?.kind === "fs_write" && cause.path === real && ON_A_FILE.has(cause.op);
  const nested =
    allowance.kind === "write" && !isFile && itself.length === 0
      ? protectedBelow(allowance.target, policy.fs_writes.protected_paths)
      : [];
  const effect = "change this and every other protected path in the folder";

  const access = allowance.kind === "write" ? "fs_write" : "fs_read";
  return [
    ...itself,
    ...waysOutThrough(access, portablePath(real, context), context.home),
    ...named.flatMap((path) => rated(path)),
    ...inOtherHome,
    ...nested
      .flatMap((path) => rated(path))
      .slice(0, 1)
      .map((opening) => ({ ...opening, effect })),
  ];
}

function attemptsOn(path: string): FileAttempt[] {
  return [
    { path, exists: true, kind: "fs_read", op: "read" },
    { path, exists: true, kind: "fs_write", op: "write" },
  ];
}

/** The paths that the policy singles out, and that a path's allowance might take in. */
function sensitivePaths({ policy }: Evaluator): string[] {
  const { critical, high } = policy.severity_rules;
  const guarded = policy.fs_writes.protected_paths
    .filter((pattern) => !pattern.includes("*"))
    .flatMap((pattern) => (isAnchored(pattern) ? [pattern] : [`./${pattern}`, `~/${pattern}`]));
  return [...critical.paths, ...high.paths, ...guarded];
}

/** Where patterns would match below a folder. Those that it is a part of, as `.git` is, come first. */
function protectedBelow(folder: string, patterns: readonly string[]): string[] {
  const floating = patterns.filter((pattern) => !isAnchored(pattern));
  const continued = floating.flatMap((pattern) => {
    const [first, ...rest] = pattern.split("/");
    const names = folder.split("/");
    const start = names.lastIndexOf(first ?? "");
    const left = rest.slice(Math.min(names.length - start - 1, rest.length - 1));
    return start === -1 || left.length === 0 ? [] : [[folder, ...left].join("/")];
  });
  return [...continued, ...floating.map((pattern) => `${folder}/${pattern}`)];
}
