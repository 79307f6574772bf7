/** Modules that the bundle for a plain `run` leaves out to start sooner, with the flags that can need each. */
export const OPTIONAL_PARTS: Record<string, string[]> = {
  "container/backend": ["--isolation", "--image", "--dockerfile", "--keep-container"],
  "profile-file": ["--profile"],
  "hooks/runtime-hooks": ["--runtime-hooks"],
  "output-capture": ["--capture-output", "--inspect-output"],
  "scan/verify-run": ["--verify"],
  "workspace/run-snapshots": ["--snapshot"],
};

/** A job's own arguments can match too. That only loads the larger bundle, which costs a few milliseconds. */
export function needsOptionalParts(argv: string[]): boolean {
  const flags = Object.values(OPTIONAL_PARTS).flat();
  return argv.some((argument) => flags.some((flag) => argument.startsWith(flag)));
}
