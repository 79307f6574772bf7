import { closeSync } from "node:fs";
import { messageOf } from "@/lib/node/system/errors";
import { waitForLock } from "@/lib/node/system/lock";
import { fetchHolds } from "./client";
import type { ConsoleConfig } from "./config";
import { HeldList } from "./held-list";
import { ownerOf, rememberAddresses, type Owner } from "./identity";

const LOCK_PATIENCE_MS = 1000;
const TRIES = 3;

export interface Contact {
  /** The console that answered, or else the one that this machine last knew there. */
  owner: Owner;
  /** Why there was no answer. */
  failure?: unknown;
}

export interface ContactOptions {
  config: ConsoleConfig;
  spoolFolder: string;
  signal?: AbortSignal;
  timeoutMs?: number;
  report(kind: string, message: string): void;
}

/** Learns which console is at the URL, and brings this machine's list of its held analyses up to date. Never rejects. */
export async function contactConsole(options: ContactOptions, triesLeft = TRIES): Promise<Contact> {
  const { config, spoolFolder, report } = options;
  const known = ownerOf(spoolFolder, config);
  const knownVersion = known.console_id && new HeldList(spoolFolder, known.console_id).version;
  const reply = await fetchHolds(config, knownVersion, options).catch((failure: unknown) => ({ failure }));
  if (!reply || "failure" in reply) return { owner: known, ...reply };

  const { console_id, version, held } = reply;
  try {
    const list = new HeldList(spoolFolder, console_id);
    if (held) {
      list.makeFolder();
      const lock = await waitForLock(`${list.folder}/lock`, AbortSignal.timeout(LOCK_PATIENCE_MS));
      // Another collector has written meanwhile, and versions do not say which of the two lists is newer.
      const isOvertaken =
        ![undefined, knownVersion, version].includes(list.version) && known.console_id === console_id;
      try {
        if (!isOvertaken) list.write(held, version, config.url);
      } finally {
        closeSync(lock);
      }
      if (isOvertaken && triesLeft > 1) return await contactConsole(options, triesLeft - 1);
    }
    rememberAddresses(spoolFolder, known, console_id);
  } catch (error) {
    report("holds", `This machine's list of held analyses could not be updated: ${messageOf(error)}`);
  }
  return { owner: { ...known, console_id } };
}
