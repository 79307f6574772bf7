import { join } from "node:path";
import { listFolder } from "../protection/list-folder";
import { linkStatus } from "../protection/origin";
import { holdsNoSecret } from "./harmless";
import type { SettingsCopier } from "./settings";

/** By `section.key`: where packages come from and how they are built, but never how to log in. */
const NPM =
  /^\.((@[\w.-]+:)?registry|audit|engine-strict|fund|ignore-scripts|legacy-peer-deps|save-exact|save-prefix|update-notifier)$/;
const PIP =
  /^\w+\.((extra[-_])?index[-_]url|trusted[-_]host|timeout|retries|require[-_]virtualenv|disable[-_]pip[-_]version[-_]check|break[-_]system[-_]packages)$/;
const CARGO =
  /^(source\..+\.(replace-with|registry|directory|local-registry)|registries\..+\.(index|protocol)|registry\.default|build\.(jobs|target|rustflags|incremental)|target\..+\.(linker|rustflags)|(alias|net|profile|term)\..+)$/;

/** Filters a file of `[section]` and `key = value` lines. A line that does neither continues the value above. */
export function keepSettings(text: string, harmless: RegExp): string {
  const blocks = text.split(
    /\r?\n(?=[ \t]*(?:\[\[?[\w"'][^\n]*\][ \t]*(?:#.*)?\r?$|[\w@/."][\w@/.:"-]*[ \t]*=)|\w[\w-]*:)/m,
  );
  let section = "";
  const kept = blocks.flatMap((block) => {
    const lines = block.split(/\r?\n/).filter((line) => !/^\s*([#;]|$)/.test(line));
    const heading = /^\s*\[(.*?)\]\s*(#.*)?$/.exec(lines[0] ?? "")?.[1];
    if (heading !== undefined) {
      section = heading.trim();
      return `[${heading}]`;
    }
    const key = /^\s*((?:@[\w.-]+:)?[\w.-]+)\s*[=:]/.exec(lines[0] ?? "")?.[1];
    const isHarmless =
      key !== undefined && (harmless.test(`${section}.${key}`) || (!section && harmless.test(key)));
    return isHarmless && holdsNoSecret(lines.join(" ")) ? lines : [];
  });
  return kept.map((line) => `${line}\n`).join("");
}

/** Copies the mirrors and preferences of npm, pip and cargo. */
export function copyPackageSettings(copier: SettingsCopier): void {
  const { realHome, configHome } = copier;
  const only = (harmless: RegExp) => (file: string) => {
    const text = copier.read(file);
    return text && keepSettings(text, harmless);
  };
  copier.copy(".npmrc", join(realHome, ".npmrc"), only(NPM));
  copier.copy(".pip/pip.conf", join(realHome, ".pip/pip.conf"), only(PIP));
  copier.copy(".config/pip/pip.conf", join(configHome, "pip/pip.conf"), only(PIP));
  copier.copy(".config/pip/system.conf", "/etc/pip.conf", only(PIP));
  for (const name of ["config", "config.toml"]) {
    const file = join(process.env.CARGO_HOME ?? join(realHome, ".cargo"), name);
    copier.copy(`.cargo/${name}`, file, only(CARGO));
    // cargo also reads the file in every folder above the project, and would apply the settings twice.
    copier.showEmpty(join(realHome, ".cargo", name));
  }
}

/**
 * Lets Python and R find the user's own packages, while what the job installs goes to its own home.
 * Gives the variables that this takes.
 */
export function shareUserPackages(copier: SettingsCopier): Record<string, string> {
  const { realHome, home } = copier;
  const foldersIn = (folder: string): ReturnType<typeof listFolder> =>
    linkStatus(folder) ? listFolder(folder).filter(({ type }) => type !== "other") : [];
  for (const { name, path } of foldersIn(join(realHome, ".local/lib"))) {
    if (!name.startsWith("python")) continue;
    // Unlike a bare path, this also takes in the folder's own .pth files.
    const line = `import site; site.addsitedir(${JSON.stringify(join(path, "site-packages"))})\n`;
    copier.add(`.local/lib/${name}/site-packages/real-home.pth`, line);
  }

  const libraries = foldersIn(join(realHome, "R"))
    .filter(({ name }) => name.endsWith("-library"))
    .flatMap(({ path }) => foldersIn(path));
  // R passes over a library that does not exist, and would then try to install into the user's.
  for (const { path } of libraries) copier.add(`${path.slice(realHome.length + 1)}/.keep`, "");
  const library = "R/%p-library/%v";
  return libraries.length > 0 ? { R_LIBS_USER: `${home}/${library}:${realHome}/${library}` } : {};
}
