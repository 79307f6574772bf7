// What the embedded database's process and its parent agree on.

/** Sent once: when it serves, or when it cannot. */
export interface ChildReport {
  failure?: string;
}

export const SOCKET_NAME = ".s.PGSQL.5432";
export const DISK_FULL_STATUS = 28;
