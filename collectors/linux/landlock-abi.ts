/** The first Landlock ABI that can do each thing. */
export const LANDLOCK_ABI = { files: 1, moves: 2, truncation: 3, signals: 6 } as const;
