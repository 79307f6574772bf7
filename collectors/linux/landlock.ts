import { close, pinExactly, statusOf } from "./files";
import { LANDLOCK_ABI } from "./landlock-abi";
import { must, syscall, words } from "./libc";

export type Access = "list" | "read" | "write";

export interface Grant {
  path: string;
  access: Access;
}

const LANDLOCK_ACCESS_FS_EXECUTE = 1 << 0;
const LANDLOCK_ACCESS_FS_WRITE_FILE = 1 << 1;
const LANDLOCK_ACCESS_FS_READ_FILE = 1 << 2;
const LANDLOCK_ACCESS_FS_READ_DIR = 1 << 3;
const LANDLOCK_ACCESS_FS_MAKE_CHAR = 1 << 6;
const LANDLOCK_ACCESS_FS_MAKE_BLOCK = 1 << 11;
const LANDLOCK_ACCESS_FS_REFER = 1 << 13;
const LANDLOCK_ACCESS_FS_TRUNCATE = 1 << 14;
const FIRST_ABI_RIGHTS = (1 << 13) - 1;
const FILE_RIGHTS =
  LANDLOCK_ACCESS_FS_EXECUTE |
  LANDLOCK_ACCESS_FS_WRITE_FILE |
  LANDLOCK_ACCESS_FS_READ_FILE |
  LANDLOCK_ACCESS_FS_TRUNCATE;
const RIGHTS: Record<Access, number> = {
  list: LANDLOCK_ACCESS_FS_READ_DIR,
  read: LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  write: ~(LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK),
};
const LANDLOCK_SCOPE_SIGNAL = 2;
const LANDLOCK_CREATE_RULESET_VERSION = 1;
const LANDLOCK_RULE_PATH_BENEATH = 1;

/** The kernel's Landlock ABI, or minus the errno that says why it has none. */
export function landlockAbi(): number {
  return syscall("landlock_create_ruleset", null, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

export class LandlockRuleset {
  private readonly handled: number;
  readonly descriptor: number;

  constructor(abi: number) {
    this.handled =
      FIRST_ABI_RIGHTS |
      (abi >= LANDLOCK_ABI.moves ? LANDLOCK_ACCESS_FS_REFER : 0) |
      (abi >= LANDLOCK_ABI.truncation ? LANDLOCK_ACCESS_FS_TRUNCATE : 0);
    const attributes = words(this.handled, 0, abi >= LANDLOCK_ABI.signals ? LANDLOCK_SCOPE_SIGNAL : 0);
    this.descriptor = must("landlock_create_ruleset", attributes, attributes.length, 0);
  }

  /** `root` is a descriptor of the job's root folder. A path that is gone, or has become a link, grants nothing. */
  grant(root: number, { path, access }: Grant): void {
    const pinned = pinExactly(`.${path}`, root);
    if (pinned < 0) return;
    this.grantDescriptor(pinned, access);
    close(pinned);
  }

  grantDescriptor(descriptor: number, access: Access): void {
    const status = statusOf(descriptor);
    if (typeof status === "number" || status.type === "link") return;
    const rights = RIGHTS[access] & this.handled & (status.type === "folder" ? ~0 : FILE_RIGHTS);
    // Errors are ignored: when the kernel rejects a rule, as it does for a pipe, the job only gets less access.
    syscall("landlock_add_rule", this.descriptor, LANDLOCK_RULE_PATH_BENEATH, words(rights, descriptor), 0);
  }
}
