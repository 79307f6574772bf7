import { readConsoleConfig, spoolCapOf } from "@/collectors/delivery/config";
import { listRunFolders } from "@/collectors/delivery/layout";
import { Quota } from "@/collectors/delivery/quota";
import { RANK } from "@/collectors/delivery/rank";
import { describeSetAside } from "@/collectors/delivery/set-aside";
import { folderSize } from "@/collectors/delivery/usage";
import { messageOf, orUndefined } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import { check, type Check } from "./checks";

export function spoolCheck(): Check {
  const result = (gap: string | undefined, fix: string, works = ""): Check =>
    check("spool", "Keep events until delivered", gap, works, fix);
  const folder = ownFolders().spool;
  // The console's check reports a broken config.
  const cap = spoolCapOf(orUndefined(readConsoleConfig));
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
