import { dirname, join, resolve } from "node:path";
import { formatGitConfig, parseGitConfig, type GitSetting } from "../git/config-file";
import { holdsNoSecret } from "../view/harmless";
import type { SettingsCopier } from "./settings";

/** Identity and preferences. Nothing here holds a login, signs with a key, or says where credentials are. */
const HARMLESS = new RegExp(
  `^(${[
    "(user|author|committer)\\.(name|email|useconfigonly)",
    "core\\.(abbrev|autocrlf|commentchar|compression|eol|filemode|ignorecase|precomposeunicode|quotepath|safecrlf|symlinks|whitespace)",
    "init\\.defaultbranch",
    "commit\\.(cleanup|status|verbose)",
    "push\\.(autosetupremote|default|followtags|recursesubmodules)",
    "merge\\.(autostash|conflictstyle|ff|log|renamelimit|renames|renormalize|.+\\.(driver|name))",
    "diff\\.(?!external|guitool|orderfile|tool)[^.]+",
    "filter\\..+",
    "branch\\.[^.]+",
    "tag\\.sort",
    "submodule\\.(recurse|fetchjobs)",
    "protocol\\.(version|file\\.allow)",
    "safe\\.directory",
    "(advice|alias|am|apply|checkout|color|column|fetch|grep|help|i18n|log|pretty|pull|rebase|rerere|stash|status|versionsort)\\..+",
  ].join("|")})$`,
);
const INCLUDE = /^include(if\..*)?\.path$/s;
const NAMES_A_LIST = /^core\.(excludesfile|attributesfile)$/;
/** git's own limit. */
const MAX_INCLUDE_DEPTH = 10;
const MAX_FILES = 100;

/**
 * Copies the user's git configuration without its credentials. Each included file gets a copy of its own,
 * so that git itself decides every `includeIf`, also for a repository that the job clones.
 */
export function copyGitSettings(copier: SettingsCopier): void {
  const { realHome, configHome } = copier;
  let copies = 0;

  const copyNamed = (file: string, { key, value = "" }: GitSetting, depth: number): GitSetting[] => {
    // A job that can write this file could otherwise have any of the user's files copied.
    if (copier.mayBeJobMade(file) || depth === MAX_INCLUDE_DEPTH || copies === MAX_FILES) return [];
    const source = resolve(
      dirname(file),
      value.replace(/^~(?=\/)/, () => realHome),
    );
    const name = `.config/git/copied-${++copies}`;
    const text = INCLUDE.test(key) ? filtered(source, depth + 1) : copier.read(source);
    if (text === undefined) return [];
    // Inside the job, ~ and ./ would mean other folders.
    const placed = key.replace(/^(includeif\.gitdir(?:\/i)?:)([~.])(?=\/)/, (_, start: string, base) =>
      base === "~" ? start + realHome : start + dirname(file),
    );
    return [{ key: placed, value: copier.add(name, text) }];
  };

  const filtered = (file: string, depth = 0): string | undefined => {
    const text = copier.read(file);
    if (text === undefined) return undefined;
    const settings = parseGitConfig(text);
    if (!settings) copier.notice(`git cannot read ${file}, so the job goes without its settings.`);
    const kept = (settings ?? []).flatMap((setting) => {
      if (INCLUDE.test(setting.key) || NAMES_A_LIST.test(setting.key)) return copyNamed(file, setting, depth);
      const { key, value = "" } = setting;
      // An alias that is a shell command may have a password in it, in a form that nothing could recognise.
      return HARMLESS.test(key) && !value.startsWith("!") && holdsNoSecret(value) ? setting : [];
    });
    return formatGitConfig(kept);
  };

  const chosen = process.env.GIT_CONFIG_GLOBAL;
  copier.copy(".gitconfig", chosen ? resolve(chosen) : join(realHome, ".gitconfig"), filtered);
  if (!chosen) copier.copy(".config/git/config", join(configHome, "git/config"), filtered);
  for (const list of ["ignore", "attributes"])
    copier.copy(`.config/git/${list}`, join(configHome, "git", list), (file) => copier.read(file));
}
