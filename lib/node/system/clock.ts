/** A clock that never jumps. `performance.now()` would do, but its first use loads modules for 2 ms. */
export const uptimeMs = (): number => process.uptime() * 1000;
