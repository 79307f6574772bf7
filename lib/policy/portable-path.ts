import { withTilde } from "../events/describe";

export interface RunFolders {
  home: string | null;
  scratch: string | null;
}

/** A target with the run's own folders taken out. In `rest`, a `~` stands for the base. */
export function splitAtRunFolder(
  target: string,
  { home, scratch }: RunFolders,
): [base: string, rest: string] {
  const bases = [
    ["scratch", withTilde(target, scratch)],
    ["home", withTilde(target, home)],
  ] as const;
  // Either folder can lie inside the other, and the nearer one leaves the shorter rest.
  const [nearest] = bases.filter(([, rest]) => rest !== target).sort((a, b) => a[1].length - b[1].length);
  return nearest ? [...nearest] : ["", target];
}

/** A real path as a policy would write it, so that it holds on other machines. */
export function portablePath(path: string, folders: RunFolders): string {
  const [base, rest] = splitAtRunFolder(path, folders);
  return base === "scratch" ? `.${rest.slice(1)}` : rest;
}
