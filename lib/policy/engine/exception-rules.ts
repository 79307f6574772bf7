import { componentsOf, PathMap } from "@/lib/text/path-map";
import { AddressSet } from "../addresses";
import { allow, type FileAttempt, type Decision } from "../attempt";
import { exceptedPaths, type RunContext } from "../context";
import { EXCEPTION_RULE, type AllowanceKind, type PolicyException } from "../exception";

/** The name in a `host` exception's target. */
export function exceptedHost(target: string): string {
  return target.replace(/:\d+$/, "");
}

interface ExceptedPath {
  id: string;
  isRoot: boolean;
}

function decisionOf(id: string | undefined): Decision | undefined {
  return id === undefined ? undefined : allow(EXCEPTION_RULE, id);
}

/** Finds the exception that covers something, and gives its decision. Callers decide what it may beat. */
export class ExceptionRules {
  private readonly readable = new PathMap<ExceptedPath>();
  private readonly writable = new PathMap<ExceptedPath>();
  /** Ids by kind and exact target. */
  private readonly exact = new Map<string, string>();
  private readonly ranges: Record<"address" | "listener", AddressSet>;
  private readonly limits: Partial<Record<"depth" | "fanout", { id: string; most: number }>> = {};

  constructor(exceptions: readonly PolicyException[], context: RunContext) {
    const targets = (kind: AllowanceKind): string[] =>
      exceptions.filter((each) => each.kind === kind).map(({ target }) => target);
    this.ranges = {
      address: new AddressSet(targets("address")),
      listener: new AddressSet(targets("listener")),
    };
    for (const exception of exceptions) this.add(exception, context);
  }

  file({ kind, op }: FileAttempt, components: string[]): Decision | undefined {
    const paths = kind === "fs_read" ? this.readable : this.writable;
    // The folders on the way to an excepted path may be made too.
    const found = paths.nearest(components) ?? (op === "mkdir" ? paths.below(components) : undefined);
    // As in a policy, `/` does not extend to devices.
    return found?.isRoot && components[0] === "dev" ? undefined : decisionOf(found?.id);
  }

  /** `lookup` finds a host whatever port its exception names. */
  named(kind: "program" | "unix_socket" | "host" | "lookup", name: string): Decision | undefined {
    return this.exact.size === 0 ? undefined : decisionOf(this.exact.get(`${kind} ${name}`));
  }

  endpoint(kind: "address" | "listener", address: string, port: number): Decision | undefined {
    const target = this.ranges[kind].find(address, port);
    return target === undefined ? undefined : decisionOf(this.exact.get(`${kind} ${target}`));
  }

  /** The highest limit that an exception sets. */
  limit(kind: "depth" | "fanout"): { id: string; most: number } | undefined {
    return this.limits[kind];
  }

  private add({ id, kind, target }: PolicyException, context: RunContext): void {
    switch (kind) {
      case "read":
      case "write":
        for (const components of exceptedPaths(target, context).map(componentsOf)) {
          const excepted = { id, isRoot: components.length === 0 };
          this.readable.set(components, excepted);
          if (kind === "write") this.writable.set(components, excepted);
        }
        return;
      case "program":
      case "unix_socket": {
        const isName = kind === "program" ? !target.includes("/") : target.startsWith("@");
        for (const name of isName ? [target] : exceptedPaths(target, context))
          this.exact.set(`${kind} ${name}`, id);
        return;
      }
      case "host":
        this.exact.set(`lookup ${exceptedHost(target)}`, id).set(`host ${target}`, id);
        return;
      case "address":
      case "listener":
        this.exact.set(`${kind} ${target}`, id);
        return;
      case "depth":
      case "fanout":
        if (Number(target) > (this.limits[kind]?.most ?? 0)) this.limits[kind] = { id, most: Number(target) };
    }
  }
}
