import { userInfo } from "node:os";
import { orUndefined } from "@/lib/node/system/errors";
import { isWithin } from "@/lib/text/path-map";

/** Folders that hold the files of many programs or people. */
const SHARED =
  /^\/((etc|home|media|mnt|opt|root|run|srv|tmp|Users|var)|(home|Users|var\/home)\/[^/]+|var\/(lib|tmp))?$/;
const SHARED_IN_A_HOME = /^\/\.(cache|config|local|local\/share|local\/state)$/;

let accountHomes: string[] | undefined;

/** The home in passwd, which HOME may hide. A user may have none, as in many containers. */
function homesOfAccount(): string[] {
  const home = orUndefined(() => userInfo().homedir);
  return home?.startsWith("/") ? [home] : [];
}

/** Whether granting this folder would open a home, `/` or their like as a whole. Only a user may ask for that. */
export function isTooWide(folder: string, home: string): boolean {
  const homes = [home, ...(accountHomes ??= homesOfAccount())];
  return (
    SHARED.test(folder) ||
    homes.some(
      (each) =>
        isWithin(each, folder) ||
        (isWithin(folder, each) && SHARED_IN_A_HOME.test(folder.slice(each.length))),
    )
  );
}
