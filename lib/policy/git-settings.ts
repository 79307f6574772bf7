/** What a job may set in a repository's configuration. The keys are as `git config --list` spells them. */
const HARMLESS = new RegExp(
  `^(${[
    "core\\.(repositoryformatversion|bare|filemode|logallrefupdates|ignorecase|symlinks|precomposeunicode|autocrlf|eol|safecrlf|whitespace|quotepath|abbrev|commentchar|compression|longpaths|preloadindex|untrackedcache|sparsecheckout(cone)?|sharedrepository|commitgraph|multipackindex|trustctime|checkstat)",
    "extensions\\.(objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)",
    "(user|author|committer)\\.(name|email|useconfigonly)",
    "branch\\.(.+\\.(merge|rebase|description|vscode-merge-base|gh-merge-base)|autosetupmerge|autosetuprebase|sort)",
    "remote\\..+\\.(fetch|push|tagopt|mirror|prune|prunetags|promisor|partialclonefilter|skipdefaultupdate|followremotehead|gh-resolved)",
    "submodule\\.(active|recurse|fetchjobs|.+\\.(active|branch|ignore|shallow|fetchrecursesubmodules))",
    "init\\.defaultbranch|pull\\.(ff|rebase)|push\\.(default|autosetupremote|followtags)|fetch\\.(prune|prunetags|parallel|writecommitgraph)",
    "merge\\.(ff|conflictstyle|log|renames|renamelimit|autostash)|rebase\\.(autostash|autosquash|updaterefs)|rerere\\.(enabled|autoupdate)",
    "diff\\.(algorithm|renames|renamelimit|colormoved|context|mnemonicprefix|noprefix)|log\\.(date|decorate|follow)",
    "commit\\.(cleanup|verbose|gpgsign)|tag\\.(sort|gpgsign)|gc\\.(auto|autodetach)|maintenance\\.(auto|strategy)|index\\.(version|sparse)",
    "receive\\.denynonfastforwards|http\\.(postbuffer|version)|lfs\\.(repositoryformatversion|.+\\.(access|locksverify))",
    "(advice|color|column|feature|grep|pack|status)\\..+",
  ].join("|")})$`,
);

/** Harmless when the value is an ordinary URL, path or name. */
const NAMES_A_REMOTE =
  /^((remote|submodule)\..+\.(push)?url|branch\..+\.(push)?remote|remote\.pushdefault)$/s;
/** git runs `git-remote-X` for `X::` and for a scheme that it does not know, and `ext::` runs any command. */
const RUNS_A_HELPER = /^-|^[^/]*::|^(?!(https?|ssh|git|file|git\+ssh):\/\/)[^/]*:\/\/|:\/\/([^/@]*@)?-/;

/** Keys whose value is a command, or a file of further settings or hooks. */
const RUNS_A_PROGRAM = new RegExp(
  `^(${[
    "core\\.(fsmonitor|hookspath|sshcommand|pager|editor|askpass|gitproxy|alternaterefscommand)",
    "include(if\\..*)?\\.path|init\\.templatedir|sequence\\.editor|interactive\\.difffilter|pager\\..+|web\\.browser",
    "diff\\.external|credential\\.(.+\\.)?helper|gpg\\.(.+\\.)?(program|defaultkeycommand)|uploadpack\\.packobjectshook",
    "filter\\..+\\.(clean|smudge|process)|diff\\..+\\.(command|textconv)|merge\\..+\\.driver|(hook|tar|trailer)\\..+\\.(command|cmd)",
    "(difftool|mergetool|browser|man|guitool)\\..+\\.(cmd|path)|remote\\..+\\.(uploadpack|receivepack|vcs)",
    "sendemail\\.(.+\\.)?(smtpserver|\\w+cmd)|protocol\\.(ext\\.)?allow",
  ].join("|")})$`,
  "s",
);

/** `npm install` asks for these in every project that uses husky or its like, and git-lfs for its filter. */
const ASKED_BY_INSTALLERS = /^core\.hookspath=\.(husky(\/_)?|githooks)$|^filter\.lfs\.\w+=git-lfs [\w %-]+$/;

/** How a setting that a job adds or changes is judged. */
export function judgeGitSetting(key: string, value = "true"): "harmless" | "doubtful" | "runs a program" {
  if (NAMES_A_REMOTE.test(key)) return RUNS_A_HELPER.test(value) ? "runs a program" : "harmless";
  if (/^submodule\..+\.update$/s.test(key)) return value.startsWith("!") ? "runs a program" : "harmless";
  if (HARMLESS.test(key)) return "harmless";
  const isCommand =
    RUNS_A_PROGRAM.test(key) || (key.startsWith("alias.") && value.trimStart().startsWith("!"));
  const isSwitch = /^(true|false|cat|\/dev\/null|)$/.test(value);
  return isCommand && !isSwitch && !ASKED_BY_INSTALLERS.test(`${key}=${value}`)
    ? "runs a program"
    : "doubtful";
}
