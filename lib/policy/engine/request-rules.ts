import { allow, deny, type Decision, type HttpRequest } from "../attempt";
import { coversHost, readRequestRule, type RequestRule } from "../host-rules";
import { matchDepth } from "../path-pattern";
import type { Policy } from "../resolve";
import { readingsOf, type Reading } from "./url-paths";

export const REQUESTS_RULE = "network.requests";

function coversMethod({ methods }: RequestRule, method: string): boolean {
  return methods.length === 0 || methods.includes(method) || (method === "HEAD" && methods.includes("GET"));
}

const lowerCase = (components: string[]): string[] => components.map((each) => each.toLowerCase());

export class RequestRules {
  private readonly allowing: RequestRule[];
  private readonly denying: RequestRule[];

  constructor({ allow, deny }: Policy["network"]["requests"]) {
    this.allowing = allow.map(readRequestRule);
    this.denying = deny.map(readRequestRule);
  }

  /** The hosts that the rules name in full. */
  get hosts(): string[] {
    const all = new Set([...this.allowing, ...this.denying].map(({ host }) => host));
    return [...all].filter((host) => !host.startsWith("*."));
  }

  /** A rule with no port counts for `usualPorts`. */
  hasWildcardAt(port: number, usualPorts: number[]): boolean {
    return [...this.allowing, ...this.denying].some(
      (rule) =>
        rule.host.startsWith("*.") &&
        (rule.port === undefined ? usualPorts.includes(port) : rule.port === port),
    );
  }

  /** Whether what is sent to this host has to be seen. */
  governs(host: string, port: number): boolean {
    const applies = (rule: RequestRule): boolean => coversHost(rule, host, port);
    return this.allowing.some(applies) || this.denying.some(applies);
  }

  /** A request is denied if any reading of it is. Many servers ignore case, so a `deny` rule does too. */
  judge(host: string, port: number, { methods, path }: HttpRequest): Decision {
    const applies = (rule: RequestRule): boolean => coversHost(rule, host, port);
    const [allowing, denying] = [this.allowing.filter(applies), this.denying.filter(applies)];
    let allowed: RequestRule | undefined;
    const judgeReading = (method: string, read: Reading): Decision | undefined => {
      const components = read(path);
      const lowered = lowerCase(components);
      const denied = denying.find(
        (rule) =>
          coversMethod(rule, method) && matchDepth(lowerCase(read(rule.path)), lowered, 0) !== undefined,
      );
      if (denied) return deny("medium", `${REQUESTS_RULE}.deny`, denied.entry);
      allowed = allowing.find(
        (rule) => coversMethod(rule, method) && matchDepth(read(rule.path), components, 0) !== undefined,
      );
      return allowed || allowing.length === 0 ? undefined : deny("medium", `${REQUESTS_RULE}.allow`);
    };
    for (const method of methods) {
      for (const read of readingsOf(path)) {
        const denial = judgeReading(method, read);
        if (denial) return denial;
      }
    }
    return allowed ? allow(`${REQUESTS_RULE}.allow`, allowed.entry) : allow(REQUESTS_RULE);
  }
}
