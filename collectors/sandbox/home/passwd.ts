import { userInfo } from "node:os";
import { readSmallFile } from "@/collectors/linux/small-file";
import { orUndefined } from "@/lib/node/system/errors";

export const PASSWD = "/etc/passwd";

/** For a user whom a directory service knows, or nobody does, as in many containers. */
function unlistedAccount(uid: number): string[] {
  const { username = "job", shell } = orUndefined(() => userInfo()) ?? {};
  return [username, "x", String(uid), String(process.getgid?.()), "", "", shell ?? "/bin/sh"];
}

/** This machine's passwd, with the job's HOME as its user's. Java, ssh and `~user` go by passwd and not by HOME. */
export function passwdWithHome(home: string): string {
  const uid = process.getuid?.() ?? 0;
  const lines = (readSmallFile(PASSWD) ?? "").split("\n").filter(Boolean);
  const accounts = lines.map((line) => line.split(":"));
  const isOwn = ([, , id]: string[]): boolean => id === String(uid);
  if (!accounts.some(isOwn)) accounts.push(unlistedAccount(uid));
  // The format has no way to write these, and the real home is then the lesser evil.
  const isWritable = !/[:\n]/.test(home);
  return accounts
    .map((fields) => `${(isOwn(fields) && isWritable ? fields.with(5, home) : fields).join(":")}\n`)
    .join("");
}
