import { createHash, createPublicKey, sign, verify, type KeyObject } from "node:crypto";
import { canonicalJson } from "./canonical";

export interface Signed<Statement> {
  statement: Statement;
  key_id: string;
  /** Ed25519 over the statement's canonical JSON, in base64. */
  signature: string;
}

const KEY_ID_DIGITS = 16;

const publicKeyOf = (key: KeyObject): KeyObject => (key.type === "public" ? key : createPublicKey(key));

export function publicPem(key: KeyObject): string {
  return String(publicKeyOf(key).export({ type: "spki", format: "pem" }));
}

/** The start of the SHA-256 of the public key's DER form. */
export function keyIdOf(key: KeyObject): string {
  const der = publicKeyOf(key).export({ type: "spki", format: "der" });
  return createHash("sha256").update(der).digest("hex").slice(0, KEY_ID_DIGITS);
}

/** The Ed25519 public keys of every PEM block in a text. Throws at a block that is no such key. */
export function publicKeysIn(text: string): KeyObject[] {
  return (text.match(/-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? []).map((block) => {
    const key = createPublicKey(block);
    if (key.asymmetricKeyType === "ed25519") return key;
    throw new Error(`it is a key for ${key.asymmetricKeyType}, and not for Ed25519`);
  });
}

/** `type` keeps a signature for one purpose from serving another. */
export function signed<Statement extends { type: string }>(
  statement: Statement,
  key: KeyObject,
): Signed<Statement> {
  const signature = sign(null, Buffer.from(canonicalJson(statement)), key).toString("base64");
  return { statement, key_id: keyIdOf(key), signature };
}

/** A signature cannot cover itself or what stands beside it, so both must be exactly as `signed` leaves them. */
export function checkSignature(
  { statement, key_id, signature, ...unsigned }: Signed<unknown>,
  keys: readonly KeyObject[],
): "valid" | "invalid" | "unknown_key" {
  const key = keys.find((each) => keyIdOf(each) === key_id);
  if (!key) return "unknown_key";
  // Node's decoder skips whatever is not base64, so many texts give the same bytes.
  const bytes = Buffer.from(signature, "base64");
  if (bytes.toString("base64") !== signature || Object.keys(unsigned).length > 0) return "invalid";
  return verify(null, Buffer.from(canonicalJson(statement)), key, bytes) ? "valid" : "invalid";
}
