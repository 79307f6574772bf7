import { matchesName } from "@/lib/policy/path-pattern";
import { isSecretName } from "@/lib/text/secret-names";
import { holdsNoSecret } from "./harmless";
import { FILE_VARIABLES, LIBRARY_VARIABLES, MANAGER_VARIABLES, ROOT_VARIABLES } from "./tool-variables";

export const COLLECTOR_SECRETS = ["SANDBOX_AUDIT_TOKEN", "SANDBOX_AUDIT_ADMIN_TOKEN"];

export type Environment = Record<string, string>;

/** They hold paths and nothing else. */
const LOCATING = new Set([
  "PATH",
  ...Object.keys(MANAGER_VARIABLES),
  ...ROOT_VARIABLES,
  ...LIBRARY_VARIABLES,
  ...FILE_VARIABLES,
]);

/**
 * They tune a tool. Those that say where a tool writes, such as XDG_CACHE_HOME, CARGO_HOME and GOPATH, are
 * left out: the job could not write there, and without them the tool uses the job's own home.
 */
const TUNING = new RegExp(
  `^(${[
    "LANG|LANGUAGE|LC_[A-Z]+|TZ|USER|LOGNAME|SHELL|CI|SOURCE_DATE_EPOCH|DEBUG",
    "TERM|COLORTERM|(NO|FORCE)_COLOR|CLICOLOR(_FORCE)?|COLUMNS|LINES|EDITOR|VISUAL|PAGER|LESS",
    "\\w+_(NUM|MAX|MAXIMUM)_THREADS|(OMP|KMP|GOMP|MKL|OPENBLAS|MALLOC|XLA)_\\w+|\\w+_VISIBLE_DEVICES",
    "CUDA_(DEVICE_ORDER|LAUNCH_BLOCKING|MODULE_LOADING)|CUBLAS_WORKSPACE_CONFIG|PYTORCH_\\w+|TF_(CPP|ENABLE|FORCE)_\\w+|JAX_\\w+",
    "PYTHON(?!STARTUP|PYCACHEPREFIX|INSPECT)[A-Z][A-Z\\d]+|PYTHON_(COLORS|CPU_COUNT|GIL|JIT)|PYTEST_ADDOPTS|MPLBACKEND|CONDA_DEFAULT_ENV|R_(DEFAULT_PACKAGES|MAX_VSIZE)",
    "(PYENV|RBENV|NODENV|ASDF_\\w+)_VERSION|RUSTUP_(TOOLCHAIN|AUTO_INSTALL)|COREPACK_(ENABLE_\\w+|NPM_REGISTRY)",
    "PIP_((EXTRA_)?INDEX_URL|TRUSTED_HOST|NO_\\w+|DISABLE_PIP_VERSION_CHECK|BREAK_SYSTEM_PACKAGES|(DEFAULT_)?TIMEOUT)",
    "UV_((EXTRA_)?INDEX_URL|DEFAULT_INDEX|PYTHON|OFFLINE|LINK_MODE|NATIVE_TLS|NO_\\w+)",
    "NODE_(ENV|OPTIONS|NO_WARNINGS)|UV_THREADPOOL_SIZE|(npm_config|NPM_CONFIG)_(registry|REGISTRY|loglevel|LOGLEVEL)",
    "RUST(_BACKTRACE|_LOG|_MIN_STACK|_TEST_THREADS|(DOC)?FLAGS)|CARGO_(BUILD_(JOBS|TARGET)|INCREMENTAL|(NET|PROFILE|TERM)_\\w+)",
    "GO(OS|ARCH|AMD64|FLAGS|PROXY|PRIVATE|SUMDB|NOSUMDB|NOPROXY|TOOLCHAIN|MAXPROCS|GC|MEMLIMIT|DEBUG|EXPERIMENT|111MODULE)|CGO_\\w+",
    "JAVA_(TOOL_OPTIONS|OPTS)|JDK_JAVA_OPTIONS|(MAVEN|GRADLE)_OPTS|(RAILS|RACK)_ENV|RUBYOPT",
    "CC|CXX|FC|AR|LD|(C|CPP|CXX|F|LD|MAKE)FLAGS|LDLIBS|CMAKE_(BUILD_TYPE|BUILD_PARALLEL_LEVEL|GENERATOR)|(A|L|T|UB)SAN_OPTIONS",
    "GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|GIT_(EDITOR|PAGER|TERMINAL_PROMPT)|EMAIL",
  ].join("|")})$`,
);

function ownVariables(keep: (name: string, value: string) => boolean): Environment {
  const entries = Object.entries(process.env).filter(
    ([name, value]) => value !== undefined && !COLLECTOR_SECRETS.includes(name) && keep(name, value),
  );
  return Object.fromEntries(entries) as Environment;
}

/** For a dry run: everything but the collector's tokens. */
export function inheritedEnvironment(): Environment {
  return ownVariables(() => true);
}

/** The collector's variables that these patterns of `environment.pass` name. */
export function passedEnvironment(patterns: readonly string[]): Environment {
  return ownVariables((name) => patterns.some((pattern) => matchesName(pattern, name)));
}

/** The collector's variables that locate or tune a tool, and in which nothing looks like a secret. */
export function harmlessEnvironment(): Environment {
  return ownVariables(
    (name, value) => LOCATING.has(name) || (TUNING.test(name) && !isSecretName(name) && holdsNoSecret(value)),
  );
}

/** Variables that shells and desktops set. They are not listed as withheld, since they would bury the ones that matter. */
const OF_THE_SESSION =
  /^(_.*|HOME|TMPDIR|(OLD)?PWD|SHLVL|HOSTNAME|MAIL|MOTD_SHOWN|LS_COLORS|LESS(OPEN|CLOSE)|PS\d|HIST\w+|(XDG|GNOME|GTK|QT|KDE|VTE|DBUS|TERM|SANDBOX_AUDIT)_\w+|SSH_(CLIENT|CONNECTION|TTY)|TMUX\w*)$/;

/** The names of the collector's variables that the job does not get. */
export function withheldNames(given: Environment): string[] {
  return Object.keys(process.env)
    .filter((name) => !(name in given) && !OF_THE_SESSION.test(name))
    .sort();
}

export function asAssignments(environment: Environment): string[] {
  return Object.entries(environment).map(([name, value]) => `${name}=${value}`);
}
