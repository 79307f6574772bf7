/** An option whose name does not say that its value is secret, so it is known by its program. */
export interface SecretOption {
  /** Matches up to where an attached value would start. */
  flag: RegExp;
  /** The next word is never its value. */
  attachedOnly?: boolean;
  /** The value is a user's name, this character and the password. */
  afterUser?: string;
}

const SHORT_P: SecretOption = { flag: /^-p/ };

const PROGRAMS: [names: string[], options: SecretOption[]][] = [
  [["curl"], [{ flag: /^(?:-[fsSLkviI]{0,8}[uU]|--(?:proxy-)?user(?:=|$))/, afterUser: ":" }]],
  [["http", "https", "xh"], [{ flag: /^-a/, afterUser: ":" }]],
  [
    ["mysql", "mysqladmin", "mysqldump", "mysqlimport", "mariadb", "mariadb-admin", "mariadb-dump"],
    [{ flag: /^-p/, attachedOnly: true }],
  ],
  [["7z", "7za", "rar", "unrar"], [{ flag: /^-p/, attachedOnly: true }]],
  // `login` is the subcommand of docker, podman, helm, az and oc.
  [["sshpass", "login", "twine", "mongo", "mongosh", "mongodump", "mongorestore"], [SHORT_P]],
  [["redis-cli", "valkey-cli"], [{ flag: /^-a$/ }]],
  [["zip", "unzip", "sqlcmd", "ipmitool", "mosquitto_pub", "mosquitto_sub"], [{ flag: /^-P/ }]],
  [["ldapsearch", "ldapadd", "ldapmodify"], [{ flag: /^-w/ }]],
  [["smbclient"], [{ flag: /^(?:-U|--user(?:=|$))/, afterUser: "%" }]],
  [["openssl"], [{ flag: /^-(?:k|K|passin|passout)$/ }]],
  [["keytool"], [{ flag: /^-(?:store|key)pass$/ }]],
  [["aws"], [{ flag: /^aws_(?:secret_access_key|session_token)$/ }]],
  // What `sshpass` runs has a `-p` of its own.
  [["ssh", "scp", "sftp", "rsync"], []],
];

const OPTIONS = new Map(
  PROGRAMS.flatMap(([names, options]) => names.map((name) => [name, options] as const)),
);

/** Text that runs one of these programs matches this. */
export const PROGRAM_HINT = new RegExp(`\\b(?:${[...OPTIONS.keys()].join("|")})[ \\t]`);

export function secretOptionsOf(word: string): readonly SecretOption[] | undefined {
  const start = Math.max(word.lastIndexOf("/"), word.lastIndexOf("("), word.lastIndexOf("`")) + 1;
  return word.includes("://") ? undefined : OPTIONS.get(word.slice(start));
}
