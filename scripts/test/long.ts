const LONG_FILES = [
  "e2e/accidents.spec.ts",
  "e2e/current.spec.ts",
  "tests/collector/plants.test.ts",
  "tests/console/limits.test.ts",
  "tests/network/faults.test.ts",
  "tests/network/holds.test.ts",
];

const { TEST_LONG, TEST_THOROUGH, TEST_FILE } = process.env;

/** What `npm test` leaves to `npm run test:long`, so as to end within 20 minutes on two slow cores. */
export const LEFT_OUT: string[] = TEST_LONG || TEST_THOROUGH || TEST_FILE ? [] : LONG_FILES;
