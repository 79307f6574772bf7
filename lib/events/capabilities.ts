/** What code can ask of its runtime, and `--runtime-hooks` reports. */
export const CAPABILITIES = ["http", "native_code", "dynamic_code"] as const;
export type Capability = (typeof CAPABILITIES)[number];

export const CAPABILITY_SETTINGS = ["allow", "deny"] as const;
export type CapabilitySetting = (typeof CAPABILITY_SETTINGS)[number];
