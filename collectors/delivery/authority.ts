import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { messageOf, UserError } from "@/lib/node/system/errors";

/** The only authorities that the console's certificate may come from. */
export interface Authority {
  file: string;
  certificates: string[];
}

const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Node skips what it cannot parse, which would later look like the console's fault. */
export function readAuthority(file: string, source: string): Authority {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw new UserError(`Cannot read the file that ${source} names: ${messageOf(error)}`);
  }
  try {
    const certificates = (text.match(PEM_CERTIFICATE) ?? [""]).map((pem) =>
      new X509Certificate(pem.replace(/\r\n?/g, "\n")).toString(),
    );
    return { file, certificates };
  } catch {
    throw new UserError(`${source} must name a file of certificates in PEM form, and ${file} is not one.`);
  }
}

const UNTRUSTED = new Set([
  "DEPTH_ZERO_SELF_SIGNED_CERT",
  "SELF_SIGNED_CERT_IN_CHAIN",
  "UNABLE_TO_GET_ISSUER_CERT",
  "UNABLE_TO_GET_ISSUER_CERT_LOCALLY",
  "UNABLE_TO_VERIFY_LEAF_SIGNATURE",
  "CERT_SIGNATURE_FAILURE",
]);

/** Undefined when the failure is not one of trust. */
export function describeDistrust(code: string, authority: Authority | undefined): string | undefined {
  if (!UNTRUSTED.has(code)) return undefined;
  return authority
    ? `its certificate was not issued by an authority in ${authority.file} (${code}).`
    : `its certificate is not trusted (${code}). For a private CA, set SANDBOX_AUDIT_CA_FILE, or "ca_file" in config.json.`;
}
