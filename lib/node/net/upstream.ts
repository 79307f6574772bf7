import { unescape } from "node:querystring";
import { AddressSet, isLoopback } from "@/lib/policy/addresses";
import { orUndefined } from "../system/errors";
import { fixedAddresses, isAddress, readAuthority, type Target } from "./targets";

/** The proxy that the collector itself has to use. */
export interface Upstream extends Target {
  protocol: "http" | "https" | "socks5";
  credentials?: { user: string; password: string };
}

type Variables = Record<string, string | undefined>;

const SCHEMES: Record<string, Pick<Upstream, "protocol" | "port">> = {
  "http:": { protocol: "http", port: 80 },
  "https:": { protocol: "https", port: 443 },
  "socks:": { protocol: "socks5", port: 1080 },
  "socks5:": { protocol: "socks5", port: 1080 },
  "socks5h:": { protocol: "socks5", port: 1080 },
};

/** The error never quotes the value, which may hold a password. */
function parseUpstream(name: string, value: string): Upstream {
  const text = value.includes("://") ? value : `http://${value}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const scheme = url && SCHEMES[url.protocol];
  const target = url && scheme && readAuthority(url.host, scheme.port);
  if (!url || !scheme || !target) throw new Error(`the collector's ${name} is no http, https or socks5 URL`);
  const credentials = { user: unescape(url.username), password: unescape(url.password) };
  return { ...scheme, ...target, ...(url.username || url.password ? { credentials } : {}) };
}

function exempts(entry: string, { host, port }: Target): boolean {
  if (entry === "*") return true;
  // `AddressSet` throws for an entry that is a name, which matches no address.
  if (isAddress(host)) return orUndefined(() => new AddressSet([entry]).find(host, port)) !== undefined;
  const domain = readAuthority(entry.replace(/^\*?\./, ""), port);
  return domain?.port === port && (host === domain.host || host.endsWith(`.${domain.host}`));
}

/** Reads the usual proxy variables. The lower-case one of a pair wins, as in curl. */
export class Upstreams {
  constructor(private readonly variables: Variables = process.env) {}

  /** Throws when the variable that applies cannot be read: going round the proxy instead would be wrong. */
  for(target: Target, scheme: "http" | "https"): Upstream | undefined {
    const name = [`${scheme.toUpperCase()}_PROXY`, "ALL_PROXY"].find((each) => this.read(each));
    return name && !this.isExempt(target) ? parseUpstream(name, this.read(name)) : undefined;
  }

  /** Whether web traffic to this name goes through a proxy. */
  serves(host: string): boolean {
    const isSet = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].some((name) => this.read(name));
    return isSet && !this.isExempt({ host, port: 443 });
  }

  private isExempt(target: Target): boolean {
    if (fixedAddresses(target.host)?.some(isLoopback)) return true;
    const entries = this.read("NO_PROXY").split(/[\s,]+/);
    return entries.some((entry) => entry !== "" && exempts(entry, target));
  }

  private read(name: string): string {
    return (this.variables[name.toLowerCase()] || this.variables[name] || "").trim();
  }
}
