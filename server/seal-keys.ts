import { createPrivateKey, generateKeyPairSync } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import { keyIdOf, publicKeysIn, publicPem } from "@/lib/evidence/signing";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { SEAL_PUBLIC_KEYS } from "@/lib/node/system/folders";
import { writePrivately } from "./private-file";

const KEY_FILE = "seal.key";

/** `chosenFile` must exist. Otherwise the key is made in the config folder, which jobs are kept out of. */
export function loadSealKeys(
  chosenFile: string | undefined,
  configDir: string,
): { keys: SealKeys; notice?: string } {
  const file = chosenFile ?? join(configDir, KEY_FILE);
  let notice: string | undefined;
  if (!chosenFile && !existsSync(file)) {
    try {
      createKey(file);
    } catch (error) {
      notice = `Runs will not be sealed, because ${file} cannot be made: ${messageOf(error)}. Set SANDBOX_AUDIT_SEAL_KEY.`;
      return { keys: { signing: undefined, trusted: [] }, notice };
    }
    notice = `Runs are sealed with a new key, ${file}. Keep a copy of it, and give every replica the same one.`;
  }
  const keys = readKeys(file);
  try {
    writePrivately(join(configDir, SEAL_PUBLIC_KEYS), keys.trusted.map(publicPem).join(""));
  } catch {
    // Not fatal: the file only lets `evidence verify` on this machine find the public key without a flag.
  }
  return { keys, notice };
}

function createKey(file: string): void {
  const draft = `${file}.${process.pid}.new`;
  writePrivately(
    draft,
    String(generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" })),
  );
  try {
    syncPath(draft);
    // Unlike a rename, a link never replaces the key of a console that started at the same moment.
    linkSync(draft, file);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
}

function readKeys(file: string): SealKeys {
  try {
    const text = readFileSync(file, "utf8");
    if (!text.includes("BEGIN PRIVATE KEY")) throw new Error("it holds no private key without a passphrase");
    const trusted = new Map(publicKeysIn(text).map((key) => [keyIdOf(key), key]));
    return { signing: createPrivateKey(text), trusted: [...trusted.values()] };
  } catch (error) {
    throw new UserError(
      `Cannot use the seal key ${file}: ${messageOf(error)}. \`openssl genpkey -algorithm ed25519\` makes one.`,
    );
  }
}
