export interface Command {
  /** After the program's name, without quotes or redirections. */
  words: string[];
  /** A pipe or a file is its input. */
  isFed: boolean;
}

export interface Destination {
  /** As it is written. */
  host: string;
  port: number;
}

const HOST = String.raw`\[[\da-f:.]{2,45}\]|[\w.-]{1,253}`;
const URL_START = new RegExp(String.raw`^([a-z]{2,6}):\/\/(?:[^/@\s]*@)?(${HOST})(?::(\d{1,5}))?`, "i");
const BARE_URL = /^((?:[\w-]{1,63}\.){1,8}[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3})(?::(\d{1,5}))?(?:[/?]|$)/i;
const REMOTE_PATH = new RegExp(String.raw`^(?:[\w.-]+@)?(${HOST}):(?!\/\/)`, "i");
const SSH_PORT = 22;
const PORTS: Record<string, number> = { http: 80, ftp: 21, sftp: SSH_PORT, scp: SSH_PORT, rsync: 873 };
const SUBSTITUTION = /\$\(|`/;

function urlOf(word: string): Destination[] {
  const [, scheme = "", host, port] = URL_START.exec(word) ?? [];
  return host ? [{ host, port: Number(port ?? PORTS[scheme.toLowerCase()] ?? 443) }] : [];
}

/** The words that are neither an option nor its value. */
function operands(words: string[], takesValue: RegExp): string[] {
  return words.filter((word, at) => !word.startsWith("-") && !takesValue.test(words[at - 1] ?? ""));
}

function webClient(sends: RegExp, takesValue: RegExp): (command: Command) => Destination[] {
  return ({ words }) => {
    const rest = operands(words, takesValue);
    const hasBody = words.some((word) => sends.test(word));
    // What a command prints can leave in a URL or a header too.
    const isCarried = (word: string, at: number): boolean =>
      SUBSTITUTION.test(word) && (/^[^$`]*\?/.test(word) || /^(?:-H|--header)$/.test(words[at - 1] ?? ""));
    if (!hasBody && !words.some(isCarried)) return [];
    const urls = rest.flatMap((word) => urlOf(word));
    if (urls.length > 0) return urls;
    return rest.flatMap((word) => {
      const [, host, port = 80] = BARE_URL.exec(word) ?? [];
      return host ? [{ host, port: Number(port) }] : [];
    });
  };
}

/** A copy to another machine has a local source before its remote target. */
function copy({ words }: Command): Destination[] {
  const paths = operands(words, /^-[a-zA-Z]{0,4}[ioeFJ]$/).slice(0, 64);
  const isRemote = (word: string): boolean => /^[^:]*[.@[][^:]*:|^\w[\w-]+:(?:[/~]|$)/.test(word);
  const at = paths.findIndex(isRemote);
  const target = paths[at] ?? "";
  // Prose has words that end in a colon, and seldom a path before them.
  if (at < 1 || (/^[\w-]+:$/.test(target) && !/[./]/.test(paths[at - 1] ?? ""))) return [];
  if (target.includes("://")) return /^(?:scp|rsync):/.test(target) ? urlOf(target) : [];
  const host = REMOTE_PATH.exec(target)?.[1];
  return host ? [{ host, port: SSH_PORT }] : [];
}

function netcat({ words, isFed }: Command): Destination[] {
  const runsProgram = words.some((word) => /^(?:-[ec]|--(?:sh-)?exec)$/.test(word));
  if (words.some((word) => /^(?:-[a-z]*[lz][a-z]*|--listen)$/.test(word)) || !(isFed || runsProgram))
    return [];
  const [host = "", port = ""] = operands(words, /^(?:-[wqpsiec]|--(?:sh-)?exec)$/);
  return /^[\w.:-]+$/.test(host) && /^\d{1,5}$/.test(port) ? [{ host, port: Number(port) }] : [];
}

function socat({ words }: Command): Destination[] {
  const address = /^(?:tcp|udp|ssl|openssl)[46]?(?:-connect)?:([\w.-]+):(\d{1,5})/i;
  const [, host, port] = words.map((word) => address.exec(word)).find(Boolean) ?? [];
  return host ? [{ host, port: Number(port) }] : [];
}

function ssh({ words, isFed }: Command): Destination[] {
  const [target = ""] = operands(words, /^-[iopFJl]$/);
  const host = /[.@]/.test(target) && /^(?:[\w.-]+@)?([\w.-]+)$/.exec(target)?.[1];
  return isFed && host ? [{ host, port: SSH_PORT }] : [];
}

function bucket(scheme: string, host: string): (command: Command) => Destination[] {
  return ({ words }) => {
    const verb = words.findIndex((word) => /^(?:cp|mv|sync|rsync)$/.test(word));
    const [source = "", target = ""] = operands(words.slice(verb + 1), /^--(?:profile|region|acl)$/);
    return verb !== -1 && !source.includes("://") && target.startsWith(scheme) ? [{ host, port: 443 }] : [];
  };
}

const powerShell = webClient(/^-(?:body|infile|form)$/i, /^-(?:body|infile|form|outfile|headers|proxy)$/i);

/** For each program, where a command of it sends data. */
export const UPLOAD_PROGRAMS: Record<string, (command: Command) => Destination[]> = {
  curl: webClient(
    /^(?:-[fsSLkviGgN#]{0,8}[dFT]|--(?:data|form|json|upload-file))/,
    /^(?:-[fsSLkviGgN#]{0,8}[dFTHouxXeAbcKE]|--(?:data[\w-]*|form(?:-string)?|json|upload-file|header|output|user|proxy|referer|cacert|cert|key|cookie|config))$/,
  ),
  wget: webClient(/^--(?:post|body)-(?:data|file)/, /^(?:-q?[Oo]|--(?:post|body)-(?:data|file)|--header)$/),
  "Invoke-WebRequest": powerShell,
  "Invoke-RestMethod": powerShell,
  scp: copy,
  rsync: copy,
  nc: netcat,
  ncat: netcat,
  netcat,
  socat,
  ssh,
  aws: bucket("s3://", "s3.amazonaws.com"),
  gsutil: bucket("gs://", "storage.googleapis.com"),
};
