import type { Readable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { readConsoleConfig } from "@/collectors/delivery/config";
import { exchange, open, type Call, type Connection } from "./exchange";
import type { ApiRoutes } from "./routes.generated";

export interface ClientOptions {
  /** Default: as for `run`, from the environment and then the config files. */
  url?: string;
  token?: string;
  /** In PEM: the authorities to trust instead of the public ones. */
  ca?: string | string[];
  /** How long the console may be silent. Default: 60 s. */
  timeoutMs?: number;
}

type Route = keyof ApiRoutes;
type RouteGiving<Reply> = { [Each in Route]: ApiRoutes[Each] extends { reply: Reply } ? Each : never }[Route];
type PagedRoute = RouteGiving<{ next_cursor: string | null } | { next_from: number | null }>;
type ItemOf<Page> = { [Key in keyof Page]: Page[Key] extends (infer Item)[] ? Item : never }[keyof Page];

type Input<Of extends Route> = ApiRoutes[Of]["input"] & { signal?: AbortSignal };
/** The input may be left out when nothing in it is required. */
type Inputs<Of extends Route> = object extends Input<Of> ? [input?: Input<Of>] : [input: Input<Of>];
type ReplyOf<Of extends Route> = ApiRoutes[Of] extends { reply: infer Reply } ? Reply : never;

const FEED = "GET /api/senate/sandbox-audit/events/feed";
const FEED_PAGE = 1000;

/** The console's HTTP API. A route is named as in its reference: `"GET /api/senate/runs/{id}"`. */
export class ConsoleClient {
  // Truly private, so that logging a client does not print its token.
  readonly #connection: Connection;

  constructor({ url, token, ca, timeoutMs = 60_000 }: ClientOptions = {}) {
    if (!(timeoutMs > 0 && timeoutMs < 2 ** 31)) throw new TypeError("timeoutMs takes a positive number.");
    // The environment's token is for the environment's console.
    const env =
      url === undefined ? process.env : { ...process.env, SANDBOX_AUDIT_URL: url, SANDBOX_AUDIT_TOKEN: "" };
    if (url === "" || token === "") throw new TypeError("A client's url and token cannot be empty.");
    const config = readConsoleConfig(token === undefined ? env : { ...env, SANDBOX_AUDIT_TOKEN: token });
    if (!config)
      throw new TypeError(
        "No console is configured. Pass url and token, or set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.",
      );
    this.#connection = {
      url: config.url,
      token: config.token,
      ca: ca ?? config.authority?.certificates,
      timeoutMs,
    };
  }

  /** Calls a route that answers in JSON. Like the other methods, it throws an `ApiError`, or the signal's reason. */
  async request<Of extends RouteGiving<unknown>>(route: Of, ...[input]: Inputs<Of>): Promise<ReplyOf<Of>> {
    return (await exchange(this.#connection, route, input ?? {})) as ReplyOf<Of>;
  }

  /** Every item of a list. A page is fetched when the last has been used up. */
  async *list<Of extends PagedRoute>(route: Of, ...[input]: Inputs<Of>): AsyncGenerator<ItemOf<ReplyOf<Of>>> {
    const call: Call = input ?? {};
    for (let place: object | undefined = {}; place;) {
      const query = { ...call.query, ...place };
      const page = (await exchange(this.#connection, route, { ...call, query })) as Record<string, unknown>;
      const { next_cursor: cursor, next_from: from } = page;
      if (cursor === undefined && from === undefined)
        throw new TypeError(`${route} has no pages. Use request.`);
      yield* Object.values(page).find(Array.isArray) ?? [];
      place = cursor ? { cursor } : from ? { from } : undefined;
    }
  }

  /** Follows the feed until the loop is left. To resume later, keep a page's `cursor` and pass it as `after`. */
  async *feed({ pollMs = 1000, ...input }: Input<typeof FEED> & { pollMs?: number } = {}): AsyncGenerator<
    ReplyOf<typeof FEED>
  > {
    const { signal } = input;
    for (let query = { limit: FEED_PAGE, ...input.query }; ;) {
      const page = await this.request(FEED, { query, signal });
      const isCaughtUp = page.events.length < (query.limit ?? FEED_PAGE);
      query = { ...query, after: page.cursor };
      yield page;
      if (isCaughtUp) await pause(pollMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
    }
  }

  /** A reply as bytes, for one that is not JSON or is to be saved as it is. */
  stream<Of extends Route>(route: Of, ...[input]: Inputs<Of>): Promise<Readable> {
    return open(this.#connection, route, input ?? {});
  }
}
