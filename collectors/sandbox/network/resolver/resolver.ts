import type { Socket } from "node:net";
import {
  RECURSION_AVAILABLE,
  RECURSION_DESIRED,
  TRUNCATED_RESPONSE,
  type Answer,
  type Question,
  type RecordType,
} from "dns-packet";
import { lookUp, lookUpBriefly } from "@/lib/node/net/lookups";
import { readMessage } from "@/lib/node/net/read-message";
import { LOOPBACK_ADDRESSES } from "@/lib/node/net/targets";
import { Upstreams } from "@/lib/node/net/upstream";
import { codeOf } from "@/lib/node/system/errors";
import type { Decision } from "@/lib/policy/attempt";
import { DEFERRED_RULE } from "@/lib/policy/engine/approval-rules";
import { OWN_NAME_RULE } from "@/lib/policy/engine/network-rules";
import { EXCEPTION_RULE } from "@/lib/policy/exception";
import { normalHost } from "@/lib/policy/hosts";
import type { Claim } from "../claims";
import type { NetworkHooks } from "../service";
import { StandIns } from "../stand-ins";
import { beforeSearchSuffix, describeLookup, readLocalNames } from "./local-names";
import { askNameServers } from "./name-servers";
import {
  framed,
  OPCODE_MASK,
  parseFrame,
  RESPONSE_CODE,
  RESPONSE_CODE_MASK,
  tryDecode,
  tryEncode,
} from "./wire";

const TTL_SECONDS = 30;
const MAX_REPLY_BYTES = { udp: 512, tcp: 0xffff };
const MAX_PENDING = 512;

interface Outcome {
  code: number;
  answers?: Answer[];
}

const isAddressType = (type: RecordType): type is "A" | "AAAA" => type === "A" || type === "AAAA";

function addressRecords({ name, type }: Question, addresses: string[]): Outcome {
  if (!isAddressType(type)) return { code: RESPONSE_CODE.ok };
  const wanted = addresses.filter((address) => address.includes(":") === (type === "AAAA"));
  return { code: RESPONSE_CODE.ok, answers: wanted.map((data) => ({ name, type, ttl: TTL_SECONDS, data })) };
}

/** Answers the job's DNS queries. Only allowed names are ever asked of anyone else. */
export class Resolver {
  private readonly upstreams = new Upstreams();
  private readonly standIns = new StandIns();
  private readonly localNames = readLocalNames();
  private pending = 0;
  private closed = false;

  constructor(private readonly hooks: NetworkHooks) {}

  /** Answers a TCP connection's queries in turn, and rejects when that cannot go on. */
  async serve(socket: Socket, claim: Claim): Promise<void> {
    for (;;) {
      const reply = await this.answer(await readMessage(socket, parseFrame), claim);
      if (this.isHalted) return;
      if (!reply) throw new Error("the query was malformed");
      await new Promise((resolve) => socket.write(framed(reply), resolve));
    }
  }

  /** Undefined when there is to be no reply. */
  async answer(bytes: Buffer, claim: Claim): Promise<Buffer | undefined> {
    const query = tryDecode(bytes);
    if (query?.type !== "query" || this.isHalted) return undefined;
    const { id, flags: asked = 0, questions = [] } = query;
    const [question] = questions;
    const isLookup = questions.length === 1 && question?.class === "IN" && (asked & OPCODE_MASK) === 0;
    if (!isLookup) for (const each of questions.slice(0, 1)) this.record(each, claim);
    const { code, answers }: Outcome = isLookup
      ? await this.resolve(question, claim)
      : { code: question ? RESPONSE_CODE.notImplemented : RESPONSE_CODE.malformed };
    if (this.isHalted) return undefined;

    const flags = (asked & RECURSION_DESIRED) | RECURSION_AVAILABLE | code;
    const empty = { type: "response", id, flags, questions: questions.slice(0, 1) } as const;
    const reply = tryEncode({ ...empty, answers });
    if (!reply || reply.length <= MAX_REPLY_BYTES[claim.protocol]) return reply;
    return tryEncode({ ...empty, flags: flags | TRUNCATED_RESPONSE });
  }

  close(): void {
    this.closed = true;
  }

  private get isHalted(): boolean {
    return this.closed || this.hooks.recorder.cause !== undefined;
  }

  /** Gives the decision when the lookup may go ahead. */
  private record({ name, type }: Question, { pid, program }: Claim): Decision | undefined {
    const target = normalHost(name) ?? name;
    const { attempt, facts } = describeLookup(target, this.localNames);
    const isDeferrable = this.hooks.ask !== undefined && isAddressType(type);
    const decision = this.hooks.recorder.evaluator.judge({ ...attempt, isDeferrable });
    const detail = { op: isAddressType(type) ? "lookup" : `lookup ${type}`, program, ...facts };
    return this.hooks.recorder.record({ kind: "dns_query", target, pid, detail }, decision)
      ? decision
      : undefined;
  }

  private async resolve(question: Question, claim: Claim): Promise<Outcome> {
    const decision = this.record(question, claim);
    const host = normalHost(question.name);
    if (!decision || !host) return { code: RESPONSE_CODE.noSuchName };
    if (decision.rule === OWN_NAME_RULE) return addressRecords(question, LOOPBACK_ADDRESSES);
    if (this.pending >= MAX_PENDING) return { code: RESPONSE_CODE.failure };
    this.pending++;
    try {
      if (!isAddressType(question.type)) return await this.forward(host, question.type);
      const addresses = await this.addressesOf(host, decision);
      if (addresses.length === 0) return { code: RESPONSE_CODE.noSuchName };
      if (!this.isHalted) this.hooks.onNames(host, addresses);
      return addressRecords(question, addresses);
    } catch (error) {
      return { code: codeOf(error) === "ENOTFOUND" ? RESPONSE_CODE.noSuchName : RESPONSE_CODE.failure };
    } finally {
      this.pending--;
    }
  }

  private async addressesOf(host: string, decision: Decision): Promise<string[]> {
    if (decision.rule === DEFERRED_RULE) return [this.standIns.for(host) ?? []].flat();
    if (!this.upstreams.serves(host)) return lookUp(host);
    const addresses = await lookUpBriefly(host);
    // libc tries a name with each search suffix. A stand-in address for one would stop it before the real name.
    const isNamed = decision.entry === host || decision.rule === EXCEPTION_RULE;
    const isGuess = !isNamed && beforeSearchSuffix(host, this.localNames) !== undefined;
    const standIn = addresses.length > 0 || isGuess ? undefined : this.standIns.for(host);
    return standIn ? [standIn] : addresses;
  }

  private async forward(host: string, type: RecordType): Promise<Outcome> {
    const reply = await askNameServers(host, type);
    if (!reply) return { code: RESPONSE_CODE.failure };
    return { code: (reply.flags ?? 0) & RESPONSE_CODE_MASK, answers: reply.answers };
  }
}
