import { counted } from "../counted";
import { readConsoleConfig, spoolCapOf } from "../delivery/config";
import { Quota } from "../delivery/quota";
import { RANK } from "../delivery/rank";
import { describeSetAside } from "../delivery/set-aside";
import { listRunFolders } from "../delivery/layout";
import { folderSize } from "../delivery/usage";
import { messageOf } from "../errors";
import { ownFolders } from "../folders";
import { formatSize } from "../sizes";
import { check, type Check } from "./checks";

function configuredCap(): number {
  try {
    return spoolCapOf(readConsoleConfig());
  } catch {
    // The console's check reports a broken config.
    return spoolCapOf(undefined);
  }
}

export function spoolCheck(): Check {
  const result = (gap: string | undefined, fix: string, works = ""): Check =>
    check("spool", "Keep events until delivered", gap, works, fix);
  const folder = ownFolders().spool;
  const cap = configuredCap();
  try {
    const quota = new Quota(folder, cap);
    if (quota.threshold() > RANK.routine) {
      const fix = "Run `sandbox-audit flush`, free some disk space, or raise the cap.";
      return result(`${folder} takes no routine events: ${quota.describeShortage()}`, fix);
    }
    const runs = counted(listRunFolders(folder).length, "run");
    const works = `${runs} in the spool, ${formatSize(folderSize(folder))} of ${formatSize(cap)}`;
    return result(describeSetAside(folder), "Look at them, and then delete them.", works);
  } catch (error) {
    return result(messageOf(error), `Make ${folder} a folder that this user owns.`);
  }
}
