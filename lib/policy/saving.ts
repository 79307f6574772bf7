import { lastComponent } from "./path-map";

/** As in `a.json.tmp`, `.a.json.swp`, `a.json.lock`, `a.json~`, `a.json.4711` and `.a.json.Xk3aQz`. */
const TEMPORARY_ENDING = /^(~|[.-](tmp|temp|lock|sw[a-p]|new|part)\b[\w.-]*|[.-](\d+|\w{6,})(\.tmp)?)$/;
/** What mkstemp, `sed -i` and their like make up when they are given no name. */
const MADE_UP = /^(\.?tmp[.-]?\w{6,12}(\.tmp)?|sed\w{6}|\.goutputstream-\w{6}|\w{8}\.tmp)$/;

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf("/"));

/** Whether `path` is named like a temporary file that a program writes beside `file`, to rename it over that. */
export function isTemporaryFor(file: string, path: string): boolean {
  if (folderOf(file) !== folderOf(path)) return false;
  const [own, name] = [lastComponent(file), lastComponent(path)];
  const stems = [own, `.${own}`, own.replace(/(?<=.)\.\w+$/, "")];
  return (
    MADE_UP.test(name) ||
    stems.some((stem, index) => {
      const ending = name.startsWith(stem) ? name.slice(stem.length) : "";
      // Without the file's own extension, only `.tmp` is clearly not another file.
      return index < 2 ? TEMPORARY_ENDING.test(ending) : ending === ".tmp";
    })
  );
}
