import { close, pinExactly, statusOf } from "./files";
import { LANDLOCK_ABI } from "./landlock-abi";
import { must, syscall, words } from "./libc";

export type Access = "list" | "read" | "write";

export interface Grant {
  path: string;
  access: Access;
}

const RIGHT = {
  EXECUTE: 1 << 0,
  WRITE_FILE: 1 << 1,
  READ_FILE: 1 << 2,
  READ_FOLDER: 1 << 3,
  MAKE_DEVICE: (1 << 6) | (1 << 11),
  REFER: 1 << 13,
  TRUNCATE: 1 << 14,
} as const;
const FIRST_ABI_RIGHTS = (1 << 13) - 1;
const FILE_RIGHTS = RIGHT.EXECUTE | RIGHT.WRITE_FILE | RIGHT.READ_FILE | RIGHT.TRUNCATE;
const RIGHTS: Record<Access, number> = {
  list: RIGHT.READ_FOLDER,
  read: RIGHT.EXECUTE | RIGHT.READ_FILE | RIGHT.READ_FOLDER,
  write: ~RIGHT.MAKE_DEVICE,
};
const SCOPE_SIGNALS = 2;
const ASK_FOR_VERSION = 1;
const RULE_PATH_BENEATH = 1;

/** The kernel's Landlock ABI, or minus the errno that says why it has none. */
export function landlockAbi(): number {
  return syscall("landlock_create_ruleset", null, 0, ASK_FOR_VERSION);
}

export class LandlockRuleset {
  private readonly handled: number;
  private readonly descriptor: number;

  constructor(abi: number) {
    this.handled =
      FIRST_ABI_RIGHTS |
      (abi >= LANDLOCK_ABI.moves ? RIGHT.REFER : 0) |
      (abi >= LANDLOCK_ABI.truncation ? RIGHT.TRUNCATE : 0);
    const attributes = words(this.handled, 0, abi >= LANDLOCK_ABI.signals ? SCOPE_SIGNALS : 0);
    this.descriptor = must("landlock_create_ruleset", attributes, attributes.length, 0);
  }

  /** A path that is gone, or has become a link, grants nothing. */
  grant({ path, access }: Grant): void {
    const pinned = pinExactly(path);
    if (pinned < 0) return;
    this.grantDescriptor(pinned, access);
    close(pinned);
  }

  grantDescriptor(descriptor: number, access: Access): void {
    const status = statusOf(descriptor);
    if (typeof status === "number" || status.type === "link") return;
    const rights = RIGHTS[access] & this.handled & (status.type === "folder" ? ~0 : FILE_RIGHTS);
    // A rule that the kernel turns down, as it does for a pipe, only leaves less allowed.
    syscall("landlock_add_rule", this.descriptor, RULE_PATH_BENEATH, words(rights, descriptor), 0);
  }

  restrictThisThread(): void {
    must("landlock_restrict_self", this.descriptor, 0);
    close(this.descriptor);
  }
}
