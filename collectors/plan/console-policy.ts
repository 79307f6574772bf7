import { messageOf } from "@/lib/node/system/errors";
import type { PolicyException } from "@/lib/policy/exception";
import { isPresetName, presetYaml, type PolicySource } from "@/lib/policy/names";
import type { ConsoleConfig } from "../delivery/config";
import type { Contact } from "../delivery/contact";
import { PolicyCache } from "../delivery/policy-cache";
import {
  fetchExceptions,
  fetchPolicy,
  type ActiveExceptions,
  type PolicyVersion,
} from "../delivery/policy-client";
import { ConsoleError } from "../delivery/request";
import type { Degradation } from "../recorder/event-recorder";
import { NoSuchPolicy } from "./load-policy";

const AGE_UNITS = [
  ["days", 86_400_000],
  ["hours", 3_600_000],
  ["minutes", 60_000],
] as const;

function spellAge(ms: number): string {
  const unit = AGE_UNITS.find(([, length]) => ms >= 2 * length);
  return unit ? `${Math.floor(ms / unit[1])} ${unit[0]}` : `${Math.max(0, Math.round(ms / 1000))} s`;
}

/** The console is up, and says no. Living on the cache then would outlast every revocation. */
function isRefusal(error: unknown): boolean {
  return error instanceof ConsoleError && (error.detail.status === 401 || error.detail.status === 403);
}

export interface PolicyRequest {
  config: ConsoleConfig;
  /** Says whose cache is to be used. */
  contact: Promise<Contact>;
  /** Ask nothing, and use what was fetched before. */
  offline: boolean;
  name: string;
  isFile: boolean;
  analysisId: string;
  notice(line: string): void;
}

/** Gets a run's policy and exceptions from the console, or else from the cache. */
export class ConsolePolicy {
  readonly degradations: Degradation[] = [];
  private readonly cache: Promise<PolicyCache>;

  /** `failure` is why the console has just given no policy. It is then not waited for again. */
  constructor(
    private readonly request: PolicyRequest,
    private failure?: unknown,
  ) {
    this.cache = request.contact.then(({ owner }) => new PolicyCache(owner, request.name, request.notice));
  }

  forName(name: string): ConsolePolicy {
    return new ConsolePolicy({ ...this.request, name }, this.failure);
  }

  async policy(): Promise<PolicyVersion> {
    const { config, name, offline } = this.request;
    if (offline || this.failure) return this.cachedPolicy(this.failure);
    let fetched: PolicyVersion | undefined;
    try {
      fetched = await fetchPolicy(config, name);
    } catch (error) {
      this.failure = error;
      return this.cachedPolicy(error);
    }
    (await this.cache).policy.write(fetched);
    if (fetched) return fetched;
    throw new NoSuchPolicy(name, `The console at ${config.url} has no policy named ${name}.`);
  }

  async exceptions(): Promise<PolicyException[]> {
    const { config, name, isFile, analysisId, offline } = this.request;
    if (offline || this.failure) return this.cachedExceptions(this.failure);
    const source: PolicySource = isFile ? "file" : isPresetName(name) ? "preset" : "console";
    let active: ActiveExceptions;
    try {
      active = await fetchExceptions(config, { policy: name, source, analysis_id: analysisId });
    } catch (error) {
      return this.cachedExceptions(error);
    }
    // The policy's exceptions are cached apart from the analysis's, so that a new analysis gets them while the console is down.
    const { all, shared } = active;
    const own = all.filter((exception) => !shared.includes(exception));
    const cache = await this.cache;
    if (!isFile) cache.exceptions().write(shared.length > 0 ? shared : undefined);
    cache.exceptions(analysisId).write(own.length > 0 ? own : undefined);
    return all;
  }

  /** `failure` is undefined when the run is offline by choice. */
  private async cachedPolicy(failure: unknown): Promise<PolicyVersion> {
    const { name } = this.request;
    const cached = (await this.cache).policy.read();
    if (cached && !isRefusal(failure)) {
      const { value, ageMs } = cached;
      const version = value.version === 0 ? "the built-in preset" : `version ${value.version}`;
      this.say("policy_cached", `Policy ${name} is ${version}, as cached ${spellAge(ageMs)} ago.`, failure);
      return value;
    }
    if (isPresetName(name) && !cached?.value.version) {
      const message = `Policy ${name} is the built-in preset. Whether the console has a version of its own${name === "default" ? ", or assigns this job another policy," : ""} is unknown.`;
      if (failure) this.say("policy_unknown", message, failure);
      // A revoked token must not free a job from a stricter policy that it was assigned.
      return { version: 0, yaml: presetYaml(name), assignments: cached?.value.assignments };
    }
    const lack = isRefusal(failure) ? "cannot be fetched" : "is not in this machine's cache";
    const cause = failure ? messageOf(failure) : "Run once without --offline to fetch it.";
    throw new NoSuchPolicy(name, `Policy ${name} ${lack}. ${cause}`);
  }

  private async cachedExceptions(failure: unknown): Promise<PolicyException[]> {
    const { isFile, analysisId } = this.request;
    const cache = await this.cache;
    const entries = [cache.exceptions(analysisId), ...(isFile ? [] : [cache.exceptions()])];
    if (isRefusal(failure)) for (const entry of entries) entry.write(undefined);
    const cached = isRefusal(failure) ? [] : entries.flatMap((entry) => entry.read() ?? []);
    const exceptions = cached
      .flatMap(({ value }) => value)
      .filter(({ expires_at }) => expires_at === null || Date.parse(expires_at) > Date.now());
    if (exceptions.length > 0) {
      const age = spellAge(Math.max(...cached.map(({ ageMs }) => ageMs)));
      this.say(
        "exceptions_cached",
        `The exceptions are as cached ${age} ago, and may since have been revoked.`,
        failure,
      );
    } else if (failure) {
      // The run is then stricter than it need be, which is no gap in its protection.
      this.request.notice("The console's exceptions could not be fetched, so none apply.");
    }
    return exceptions;
  }

  private say(id: string, message: string, failure: unknown): void {
    if (failure) this.degradations.push({ id, message: `${message} ${messageOf(failure)}` });
    else this.request.notice(message);
  }
}
