export const LEVEL_NAMES = ["off", "landlock", "bwrap"] as const;
export type LevelName = (typeof LEVEL_NAMES)[number];

/** At these the job and its gate are both inside something that the collector starts. `auto` never takes one. */
export const ENCLOSED_LEVELS = ["container", "gvisor"] as const;
export type EnclosedLevel = (typeof ENCLOSED_LEVELS)[number];

export function isEnclosed(choice: string): choice is EnclosedLevel {
  return ENCLOSED_LEVELS.some((level) => level === choice);
}

export const ISOLATION_CHOICES = ["auto", ...LEVEL_NAMES, ...ENCLOSED_LEVELS] as const;
export type IsolationChoice = (typeof ISOLATION_CHOICES)[number];
