import type { Site } from "./site";

/** Says whether it reported. `separator` is what joins a module to those below it. */
export function checkModule(site: Site, name: string, separator: "." | "/"): boolean {
  const entry = site.rules.policy.blocked_modules.find(
    (blocked) => name === blocked || name.startsWith(blocked + separator),
  );
  if (entry) site.error("blocked_module", `The policy blocks the module ${entry}.`);
  return entry !== undefined;
}

/** `names` are all that the function may go by. */
export function checkFunction(site: Site, names: string[]): void {
  const entry = site.rules.policy.blocked_functions.find((blocked) => names.includes(blocked));
  if (entry) site.error("blocked_function", `The policy blocks ${entry}.`);
}
