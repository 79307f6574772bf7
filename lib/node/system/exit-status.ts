/** Exit statuses of our own. `run` otherwise passes on the job's. */
export const EXIT = {
  badUsage: 2,
  stoppedByPolicy: 123,
  timedOut: 124,
  collectorFailed: 125,
  notExecutable: 126,
  notFound: 127,
  signalBase: 128,
} as const;
