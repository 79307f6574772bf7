import { PathMap } from "../text/path-map";

/** Far more than any name needs. Punycode takes quadratic time. */
const MAX_WRITTEN_LENGTH = 1024;

/** Lower-case punycode with no trailing dot, or undefined when the text is no host name. */
export function normalHost(text: string): string | undefined {
  if (text.length > MAX_WRITTEN_LENGTH || !/^[^\s/\\:@?#%[\]]+$/.test(text)) return undefined;
  try {
    const host = new URL(`http://${text}`).hostname.replace(/\.$/, "");
    return /^[a-z0-9_-]+(\.[a-z0-9_-]+)*$/.test(host) && host.length <= 253 ? host : undefined;
  } catch {
    return undefined;
  }
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

const labelsOf = (host: string): string[] => host.split(".").reverse();

/** Values keyed by domain. `*.example.org` stands for every name below `example.org`. */
export class DomainMap<T> {
  private readonly exact = new Map<string, T>();
  private readonly parents = new PathMap<T>();

  /** A block reaches a name's subdomains too; an allowance only when it says so. */
  constructor(private readonly reach: "name" | "name and subdomains") {}

  set(domain: string, value: T): void {
    const isWildcard = domain.startsWith("*.");
    if (!isWildcard) this.exact.set(domain, value);
    if (isWildcard || this.reach === "name and subdomains") {
      this.parents.set(labelsOf(isWildcard ? domain.slice(2) : domain), value);
    }
  }

  get(host: string): T | undefined {
    return this.exact.get(host) ?? this.parents.nearest(labelsOf(host).slice(0, -1));
  }
}
