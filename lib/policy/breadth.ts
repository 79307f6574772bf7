/** What is too much to hand a job, on any machine. Warnings and learning share it. */

const SYSTEM_FOLDER =
  /^\/(?:(?:usr\/(?:local\/)?)?(?:s?bin|lib(?:32|64|exec)?)|usr(?:\/local|\/share)?|boot|dev|etc|opt|proc|run|sys|var(?:\/lib|\/run|\/spool)?)$/;
const ENGINE_SOCKET = /\/(?:docker|podman|containerd|crio)\.sock$|\/systemd\/private$|\/system_bus_socket$/;

/** A home, or the folder that holds them all. */
export function isWholeHome(path: string): boolean {
  return /^(?:~|\/root|(?:\/var)?\/(?:home|Users)(?:\/[^/]+)?)$/.test(path);
}

export function isSystemFolder(path: string): boolean {
  return SYSTEM_FOLDER.test(path);
}

/** Whoever may talk to one of these can start anything outside the sandbox. */
export function isEngineSocket(path: string): boolean {
  return ENGINE_SOCKET.test(path);
}

/** Where clouds hand out a machine's credentials. */
export const METADATA_ADDRESSES = ["169.254.169.254", "169.254.170.2", "168.63.129.16", "fd00:ec2::254"];

/** A disk or the machine's memory, which would give away every file. */
export function isRawDevice(path: string): boolean {
  return /^\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|loop|dm-|md\d|mapper|disk|k?mem$|port$)/.test(path);
}
