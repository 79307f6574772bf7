// The variables that say where a tool is. A job gets each of them, and may read what they name.

const RBENV_AND_KIN = ["bin", "libexec", "plugins", "shims", "version", "versions"];

/** A version manager's folder, and the parts of it that hold tools. */
export const MANAGER_VARIABLES: Record<string, string[]> = {
  PYENV_ROOT: [...RBENV_AND_KIN, "pyenv.d"],
  RBENV_ROOT: [...RBENV_AND_KIN, "rbenv.d"],
  NODENV_ROOT: [...RBENV_AND_KIN, "nodenv.d"],
  RUSTUP_HOME: ["settings.toml", "toolchains", "update-hashes"],
  NVM_DIR: ["alias", "nvm.sh", "nvm-exec", "versions"],
  VOLTA_HOME: ["bin", "tools"],
  ASDF_DIR: ["bin", "lib"],
  ASDF_DATA_DIR: ["installs", "plugins", "shims"],
  MISE_DATA_DIR: ["installs", "shims"],
  PYTHONUSERBASE: ["lib"],
};

/** An installation, with `bin` and `lib` below it. */
export const ROOT_VARIABLES = [
  "VIRTUAL_ENV",
  "CONDA_PREFIX",
  "PYTHONHOME",
  "JAVA_HOME",
  "MAVEN_HOME",
  "M2_HOME",
  "GRADLE_HOME",
  "GOROOT",
  "DOTNET_ROOT",
  "CUDA_HOME",
  "CUDA_PATH",
  "CMAKE_PREFIX_PATH",
];

/** Folders of libraries, joined by colons. */
export const LIBRARY_VARIABLES = [
  "PYTHONPATH",
  "NODE_PATH",
  "R_HOME",
  "R_LIBS",
  "R_LIBS_USER",
  "R_LIBS_SITE",
  "CLASSPATH",
  "PERL5LIB",
  "RUBYLIB",
  "GEM_PATH",
  "LD_LIBRARY_PATH",
  "LIBRARY_PATH",
  "CPATH",
  "C_INCLUDE_PATH",
  "CPLUS_INCLUDE_PATH",
  "PKG_CONFIG_PATH",
  "PLAYWRIGHT_BROWSERS_PATH",
];

/** Certificates and the like. */
export const FILE_VARIABLES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "NODE_EXTRA_CA_CERTS",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "AWS_CA_BUNDLE",
  "NIX_SSL_CERT_FILE",
  "PIP_CERT",
  "TERMINFO",
  "TZDIR",
  "LOCPATH",
];
