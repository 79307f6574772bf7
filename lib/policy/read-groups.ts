/** What `fs_reads.allowed_groups` can name. */
export const READ_GROUPS = ["system", "toolchains", "program", "repository"] as const;
export type ReadGroup = (typeof READ_GROUPS)[number];

export const GROUP_RULE = "fs_reads.allowed_groups";

const under = (folder: string, names: string): string[] =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => `${folder}/${name}`);

/** Services keep passwords in /etc, often readable by all, so only the parts that programs need are listed. */
const SYSTEM = [
  ...under("", "usr bin sbin lib lib32 lib64 libx32 proc nix/store gnu/store snap"),
  ...under("/sys", "block bus class dev devices fs/cgroup fs/selinux kernel/mm module"),
  // Accounts, names and time.
  ...under(
    "/etc",
    `passwd group nsswitch.conf login.defs shells hosts hostname host.conf resolv.conf gai.conf networks
     services protocols rpc localtime timezone machine-id issue os-release debian_version *-release`,
  ),
  // The loader, locales and certificates.
  ...under(
    "/etc",
    `ld.so.* ld-musl-* alternatives locale.alias locale.conf default/locale selinux/config ssl/certs ssl/cert.pem
     ssl/openssl.cnf pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf pki/ca-trust pki/java ca-certificates
     ca-certificates.conf crypto-policies gnutls gcrypt gss krb5.conf pkcs11 ssh/ssh_config ssh/ssh_config.d
     ssh/ssh_known_hosts`,
  ),
  // Shells and everyday tools.
  ...under(
    "/etc",
    `profile profile.d bashrc bash.bashrc bash.bash_logout bash_completion bash_completion.d zsh fish inputrc
     terminfo DIR_COLORS vim vimrc nanorc emacs gitconfig gitattributes wgetrc magic magic.mime mime.types mailcap
     manpath.config man_db.conf groff papersize paperspecs dpkg debuginfod gdb postgresql-common`,
  ),
  // Languages, fonts and browsers.
  ...under(
    "/etc",
    `python* R java* .java maven groovy perl php ruby mono dotnet julia octave* jupyter matplotlibrc clang openmpi
     texmf ImageMagick-* ghostscript xml sgml fonts xdg gtk-* glvnd vulkan OpenCL drirc chromium chromium.d
     opt/chrome firefox firefox-esr`,
  ),
  ...under("/var", "cache/fontconfig cache/man lib/dpkg lib/rpm lib/texmf lib/ghostscript lib/gems"),
];

/** Below the groups' folders, but where applications and their logins are put. */
export const GROUP_EXCEPTIONS = [
  ...under("/usr", "src home etc/npmrc local/src local/etc local/var"),
  ...under("~", ".nvm/versions/node/*/etc .volta/tools/image/node/*/etc .asdf/installs/nodejs/*/etc"),
  ...under("~", ".nodenv/versions/*/etc .pyenv/versions/*/pip.conf"),
  ...under("~/.local/share", "fnm/node-versions/*/installation/etc mise/installs/node/*/etc"),
];

/** Where version managers and package tools install programs. Their logins and settings lie beside these. */
const TOOLCHAINS = [
  ...under("~/.pyenv", "bin libexec plugins pyenv.d shims version versions"),
  ...under("~/.rbenv", "bin libexec plugins rbenv.d shims version versions"),
  ...under("~/.nodenv", "bin libexec plugins nodenv.d shims version versions"),
  ...under("~/.asdf", "bin installs lib plugins shims"),
  ...under("~/.nvm", "alias nvm.sh nvm-exec versions"),
  ...under("~/.volta", "bin layout.* tools"),
  ...under("~/.rustup", "settings.toml toolchains update-hashes"),
  ...under("~/.local/share", "uv/python uv/tools pipx/venvs pipx/shared mise/installs mise/shims"),
  ...under("~/.local/share", "fnm/node-versions fnm/aliases gem/ruby jupyter/kernels fonts"),
  ...under("~/.local", "lib/python* pipx/venvs pipx/shared"),
  ...under("~/.cache", "ms-playwright puppeteer"),
  ...under("~", ".cargo/bin .bun/bin .deno/bin go/bin .sdkman/candidates .m2/repository .gem/ruby .fonts"),
  ...under("~", "R/*-library .julia/juliaup .tool-versions"),
  ...under("/opt", "R python java rh rocm nvidia intel google/chrome microsoft hostedtoolcache"),
];

/** The places that are the same on every machine. A run adds what it finds, as `RunContext.found`. */
export const GROUP_PATHS: Record<ReadGroup, readonly string[]> = {
  system: SYSTEM,
  toolchains: TOOLCHAINS,
  program: [],
  repository: [],
};

export const GROUP_REASONS: Record<ReadGroup, string> = {
  system: "the system's programs, libraries and common settings",
  toolchains: "a usual place for version managers and per-user packages",
  program: "the job's program and script",
  repository: "the repository that scratch lies in",
};
