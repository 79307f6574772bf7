export const LEVEL_NAMES = ["off", "landlock", "bwrap", "nsjail"] as const;
export type LevelName = (typeof LEVEL_NAMES)[number];

/** At these the job and its gate are both inside something that the collector starts. `auto` never takes one. */
export const CONTAINER_LEVELS = ["container", "gvisor"] as const;
export type ContainerLevel = (typeof CONTAINER_LEVELS)[number];

export function isContainerLevel(choice: string): choice is ContainerLevel {
  return CONTAINER_LEVELS.some((level) => level === choice);
}

export const ISOLATION_CHOICES = ["auto", ...LEVEL_NAMES, ...CONTAINER_LEVELS] as const;
export type IsolationChoice = (typeof ISOLATION_CHOICES)[number];

/** Whether a run's level is one at which something kept the job in. A sender may have stored any text. */
export function isContaining(level: string | null): boolean {
  return level !== "off" && [...LEVEL_NAMES, ...CONTAINER_LEVELS].some((name) => name === level);
}
