export interface EnvironmentStatus {
  /** What commands run in. Null until something has been built. */
  image: { name: string; digest: string } | null;
  /** The Dockerfile, its context or the named image has changed since. */
  stale: boolean;
  /** The names of those that are running. There are two only while a swap waits for a command to end. */
  containers: string[];
}
