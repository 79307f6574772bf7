import { resolve } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import { realPath } from "@/collectors/linux/second-names";
import { UserError } from "@/lib/node/system/errors";
import type { RunContext } from "@/lib/policy/context";
import type { JobPlaces } from "./job-places";

export interface GrantFlags {
  read?: readonly string[];
  write?: readonly string[];
}

/** The real paths of `--read` and `--write`. */
export function grantedPaths(flags: GrantFlags, home: string, places: JobPlaces): RunContext["granted"] {
  const pathsOf = (flag: keyof GrantFlags): string[] =>
    (flags[flag] ?? []).map((given) => {
      if (given === "") throw new UserError(`--${flag} takes a path, and was given an empty one.`);
      // No shell expands the ~ in `--read=~/data`, nor in the library's options.
      const path = resolve(given.replace(/^~(?=\/|$)/, () => home));
      const real = realPath(path);
      if (given.includes("*") && !linkStatus(real))
        throw new UserError(
          `--${flag} ${given} names nothing. A pattern goes in a policy's allowed_prefixes.`,
        );
      if (flag === "read" && !linkStatus(real)) throw new UserError(`--read ${given} does not exist.`);
      const link = places.plantedLink(path);
      if (link === undefined) return real;
      throw new UserError(
        `--${flag} ${given} leads to ${real} through the link ${link}, which an earlier job could have made. If that is what you mean, pass the real path.`,
      );
    });
  const granted = { read: pathsOf("read"), write: pathsOf("write") };
  return granted.read.length + granted.write.length > 0 ? granted : undefined;
}
