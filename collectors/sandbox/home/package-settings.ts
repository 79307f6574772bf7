import { join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { holdsNoSecret } from "../view/harmless";
import type { SettingsCopier } from "./settings";

/** By `section.key`: where packages come from and how they are built, but never how to log in. */
const HARMLESS = {
  npm: /^((@[\w.-]+:)?registry|audit|engine-strict|fund|ignore-scripts|legacy-peer-deps|save-exact|save-prefix|update-notifier)$/,
  pip: /^\w+\.((extra[-_])?index[-_]url|trusted[-_]host|timeout|retries|require[-_]virtualenv|disable[-_]pip[-_]version[-_]check|break[-_]system[-_]packages)$/,
  uv: /^((pip\.)?((extra-)?index-url|index-strategy|link-mode|compile-bytecode)|native-tls|python-(preference|downloads)|\[index\]\.(name|url|default|explicit))$/,
  cargo:
    /^(source\..+\.(replace-with|registry|directory|local-registry)|registries\..+\.(index|protocol)|registry\.default|build\.(jobs|target|rustflags|incremental)|target\..+\.(linker|rustflags)|(alias|net|profile|term)\..+)$/,
};

const HEADING = /^\s*\[([^\s"].*)\]\s*(#.*)?$/;
const KEY = /^\s*((?:@[\w.-]+:)?[\w.-]+)\s*(=|:(?!\/\/))/;
/** A further line of an indented value or of a list. */
const CONTINUATION = /^(\s+[^\s=]+|\s*["'\]].*)\s*$/;

/** Filters a file of `[section]` and `key = value` lines. A line that is neither, nor part of a value, is dropped. */
export function keepSettings(text: string, tool: keyof typeof HARMLESS): string {
  const settings: { key?: string; lines: string[] }[] = [];
  let section: string | undefined;
  for (const line of text.split(/\r\n?|\n/).filter((each) => !/^\s*([#;]|$)/.test(each))) {
    const [heading, name] = [HEADING.exec(line)?.[1], KEY.exec(line)?.[1]];
    section = heading?.trim() ?? section;
    if (heading !== undefined) settings.push({ lines: [`[${heading}]`] });
    else if (name === undefined && CONTINUATION.test(line)) settings.at(-1)?.lines.push(line);
    else settings.push({ key: [section ?? [], name ?? ""].flat().join("."), lines: [line] });
  }
  return settings
    .flatMap(({ key, lines }) =>
      key === undefined ? [lines.slice(0, 1)] : HARMLESS[tool].test(key) ? [lines] : [],
    )
    .filter((lines) => holdsNoSecret(lines.join(" ")))
    .map((lines) => `${lines.join("\n")}\n`)
    .join("");
}

/** Copies the mirrors and preferences of npm, pip, uv and cargo. */
export function copyPackageSettings(copier: SettingsCopier): void {
  const { realHome, configHome } = copier;
  const only = (tool: keyof typeof HARMLESS) => (file: string) => {
    const text = copier.read(file, true);
    return text && keepSettings(text, tool);
  };
  copier.copy(".npmrc", join(realHome, ".npmrc"), only("npm"));
  copier.copy(".pip/pip.conf", join(realHome, ".pip/pip.conf"), only("pip"));
  copier.copy(".config/pip/pip.conf", join(configHome, "pip/pip.conf"), only("pip"));
  copier.copy(".config/pip/system.conf", "/etc/pip.conf", only("pip"));
  copier.copy(".config/uv/uv.toml", join(configHome, "uv/uv.toml"), only("uv"));
  for (const name of ["config", "config.toml"]) {
    const file = join(process.env.CARGO_HOME ?? join(realHome, ".cargo"), name);
    copier.copy(`.cargo/${name}`, file, only("cargo"));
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
