import { lastComponent } from "@/lib/text/path-map";

/** A pid, a time, or random letters. A word such as `sh` or `desktop` could make another program obey the file. */
const MADE_UP_PART = "[.-](\\d+|(?=[\\w-]*[\\dA-Z_])[\\w-]{6,})";
/** As in `a.json.tmp`, `.a.json.swp`, `a.json.lock`, `a.json~`, `a.json.tmp.4711` and `.a.json.Xk3aQz`. */
const TEMPORARY_ENDING = new RegExp(
  `^(~|([.-](te?mp|lock|sw[a-px]|new|part)([.-]\\w{6})?)?(${MADE_UP_PART}){0,3}(\\.tmp)?)$`,
);
/** What mkstemp, sed, perl, zip and GNOME make up when they are given no name. */
const MADE_UP = /^(\.?tmp[.-]?\w{6,12}(\.tmp)?|(sed|XX|zi)[A-Za-z\d]{6}|\.goutputstream-\w{6}|\w{8}\.tmp)$/;
const MAX_NAME_LENGTH = 255;

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));

/** Whether `path` is named like a temporary file that a program writes beside `file`, to rename it over that. */
export function isTemporaryFor(file: string, path: string): boolean {
  const [own, name] = [lastComponent(file), lastComponent(path)];
  if (folderOf(file) !== folderOf(path) || name.length > MAX_NAME_LENGTH) return false;
  const endings = [own, `.${own}`].flatMap(
    (stem) => (name.startsWith(stem) && name.slice(stem.length)) || [],
  );
  // As in `a.tmp` and `.a-Xk3aQz`, for `a.json`.
  const bare = own.replace(/(?<=.)\.\w+$/, "");
  const isBareTemporary =
    name === `${bare}.tmp` ||
    (name.startsWith(`.${bare}`) && /^[.-]\w{6}$/.test(name.slice(bare.length + 1)));
  return MADE_UP.test(name) || isBareTemporary || endings.some((ending) => TEMPORARY_ENDING.test(ending));
}

/** What editors, rsync, patch and ln write before they rename it, and what people call a backup. */
const DRAFT_OR_BACKUP =
  /^\..+\.(sw[a-px]|\w{6})$|^Cu[A-Za-z\d]{6}$|.(~|\.(bak|orig|old|disabled|rej|tmp|o[A-Za-z\d]{6}))$/;

/** Whether no tool would look for a file of this name, unless it runs everything in a `.d` folder. */
export function isDraftOrBackup(path: string): boolean {
  const name = lastComponent(path);
  return (
    name.length <= MAX_NAME_LENGTH &&
    (MADE_UP.test(name) || DRAFT_OR_BACKUP.test(name)) &&
    !folderOf(path).endsWith(".d")
  );
}

/** SQLite keeps part of a database in these, so they are writable whenever it is. */
export function isJournalOf(file: string, path: string): boolean {
  return path.startsWith(file) && /^-(journal|wal|shm)$/.test(path.slice(file.length));
}
