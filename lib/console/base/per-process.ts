/** One value for the whole process. The server and the app are separate bundles, so a module variable would be two. */
export function perProcess<Value>(name: string, create: () => Value): Value {
  const shared = globalThis as Record<symbol, Value | undefined>;
  return (shared[Symbol.for(`sandbox-audit ${name}`)] ??= create());
}
