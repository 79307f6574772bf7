import type { EventKind } from "../events/types";
import { detailField, detailText } from "../policy/recorded/recorded";
import { canonicalJson } from "./canonical";
import { NAME_LISTS, type Denial, type NameList, type ProfiledEvent, type ProfiledRun } from "./profile";
import { StableNames } from "./stable-names";

export const LIST_OF_KIND: Partial<Record<EventKind, NameList>> = {
  fs_read: "files_read",
  fs_write: "files_written",
  process_exec: "programs",
  net_connect: "hosts",
  dns_query: "lookups",
  net_listen: "listeners",
  capability: "capabilities",
};

/** From here up, the kernel chooses ports. */
const FIRST_EPHEMERAL_PORT = 32_768;

export const sorted = (names: Iterable<string>): string[] => [...new Set(names)].sort();

function stableTarget(event: ProfiledEvent, names: StableNames, { host }: ProfiledRun): string {
  const { kind, path_or_addr: target } = event;
  if (event.rule === "stdio" && target !== "/dev/null") return "<stdio>";
  // The code or URL may differ each time, and the gate lists the hosts and libraries.
  if (kind === "capability")
    return `${detailText(event, "capability") ?? target} ${detailText(event, "op") ?? ""}`.trim();
  if (kind === "dns_query" && target === host.toLowerCase()) return "<this host>";
  if (detailField(event, "folded") === true) return `${names.stable(target)}/**`;
  const isOwn = kind === "net_listen" || detailField(event, "listener") === "job";
  if (target.startsWith("unix:"))
    return `unix:${isOwn ? "<own>" : names.stable(target.slice("unix:".length))}`;
  const port = isOwn ? /:(\d+)$/.exec(target)?.[1] : undefined;
  const isAnyPort = port === "0" || Number(port) >= FIRST_EPHEMERAL_PORT;
  return isAnyPort ? target.replace(/\d+$/, "<any>") : names.stable(target);
}

/** Looking for what is not there, or cannot be run, does nothing, and search paths do a lot of it. */
function foundNothing(event: ProfiledEvent): boolean {
  if (event.kind === "process_exec") return detailText(event, "error") !== undefined;
  const isMissing = detailField(event, "exists") === false;
  return isMissing && (event.kind === "fs_read" || detailText(event, "op") === "remove");
}

/** The lists of a profile's content. An attempt is in its list unless it was blocked, and a denial in `denials`. */
export function listsOf(
  events: readonly ProfiledEvent[],
  run: ProfiledRun,
): Record<NameList, string[]> & { denials: Denial[]; degradations: string[] } {
  const names = new StableNames(events, run);
  const lists = new Map<NameList, string[]>(NAME_LISTS.map((list) => [list, []]));
  const denials = new Map<string, Denial>();
  for (const event of events) {
    const { kind, severity, blocked, rule = null } = event;
    const target = stableTarget(event, names, run);
    if (!event.allowed) {
      const denial = { kind, target, severity, rule, blocked };
      denials.set(canonicalJson([kind, target, denial]), denial);
    }
    const list = LIST_OF_KIND[kind];
    if (!list || blocked || foundNothing(event)) continue;
    lists.get(list)?.push(target);
    // A script's event stands for its interpreter too.
    const interpreter = kind === "process_exec" && detailText(event, "program");
    if (interpreter) lists.get(list)?.push(names.stable(interpreter));
  }
  const degraded = events.filter(({ kind }) => kind === "degradation");
  return {
    ...(Object.fromEntries([...lists].map(([list, all]) => [list, sorted(all)])) as Record<
      NameList,
      string[]
    >),
    denials: sorted(denials.keys()).flatMap((key) => denials.get(key) ?? []),
    degradations: sorted(degraded.map(({ path_or_addr }) => path_or_addr)),
  };
}
