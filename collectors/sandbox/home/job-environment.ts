import { join } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import type { RunContext } from "@/lib/policy/context";
import { harmlessEnvironment, type Environment } from "../view/environment";

/** Tools that find their installation through HOME, by the variable that tells them where it is instead. */
const FOUND_THROUGH_HOME = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  NODENV_ROOT: ".nodenv",
  NVM_DIR: ".nvm",
  VOLTA_HOME: ".volta",
  ASDF_DATA_DIR: ".asdf",
  MISE_DATA_DIR: ".local/share/mise",
  PLAYWRIGHT_BROWSERS_PATH: ".cache/ms-playwright",
  PUPPETEER_CACHE_DIR: ".cache/puppeteer",
};

const joined = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(" ");

/** What a confined job starts with, before the policy and the flags add theirs. `own` has its HOME and TMPDIR. */
export function usualEnvironment({ home, privateTemporary }: RunContext, own: Environment): Environment {
  const installed = Object.entries(FOUND_THROUGH_HOME)
    .map(([name, folder]) => [name, join(home, folder)] as const)
    .filter(([, path]) => linkStatus(path));
  const { R_LIBS_USER, ...fixed } = own;
  const environment: Environment = {
    ...Object.fromEntries(installed),
    // Otherwise npm asks its registry for news of itself, whatever it was told to do.
    npm_config_update_notifier: "false",
    ...(R_LIBS_USER && { R_LIBS_USER }),
    ...harmlessEnvironment(),
    ...fixed,
    PWD: process.cwd(),
  };
  // Java takes no notice of TMPDIR. It announces this variable on stderr, so it is set only where it must be.
  if (!privateTemporary?.folders.includes("/tmp"))
    environment.JAVA_TOOL_OPTIONS = joined(`-Djava.io.tmpdir="${own.TMPDIR}"`, environment.JAVA_TOOL_OPTIONS);
  // From Maven 3.9, what the user has already downloaded or installed is read where it is.
  const repository = join(home, ".m2/repository");
  if (own.HOME !== home && !/\s/.test(repository) && linkStatus(repository))
    environment.MAVEN_OPTS = joined(`-Dmaven.repo.local.tail=${repository}`, environment.MAVEN_OPTS);
  return environment;
}
