/** Runs every combination and the long form of each test, which takes several times as long. */
export const THOROUGH = Boolean(process.env.TEST_THOROUGH);
