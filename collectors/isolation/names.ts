export const LEVEL_NAMES = ["off", "landlock", "bwrap"] as const;
export type LevelName = (typeof LEVEL_NAMES)[number];

export const ISOLATION_CHOICES = ["auto", ...LEVEL_NAMES] as const;
export type IsolationChoice = (typeof ISOLATION_CHOICES)[number];
