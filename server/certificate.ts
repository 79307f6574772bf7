import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { createSecureContext } from "node:tls";
import { messageOf, UserError } from "@/lib/node/system/errors";

export interface TlsFiles {
  certFile: string;
  keyFile: string;
}

export interface Certificate {
  /** The whole chain. */
  cert: Buffer;
  key: Buffer;
  leaf: X509Certificate;
}

function attempt<Value>(work: () => Value, failure: (cause: string) => string): Value {
  try {
    return work();
  } catch (error) {
    throw new UserError(failure(messageOf(error)));
  }
}

export function readCertificate({ certFile, keyFile }: TlsFiles): Certificate {
  // A key pasted in place of its path must not reach the log.
  if (/-----BEGIN|\n/.test(certFile + keyFile)) {
    throw new UserError(
      "SANDBOX_AUDIT_TLS_CERT and SANDBOX_AUDIT_TLS_KEY take the paths of files, not their text.",
    );
  }
  const read = (variable: string, file: string): Buffer =>
    attempt(
      () => readFileSync(file),
      (cause) => `Cannot read ${variable}: ${cause}.`,
    );
  const cert = read("SANDBOX_AUDIT_TLS_CERT", certFile);
  const key = read("SANDBOX_AUDIT_TLS_KEY", keyFile);
  const leaf = attempt(
    () => new X509Certificate(cert.toString()),
    () => `SANDBOX_AUDIT_TLS_CERT: ${certFile} holds no PEM certificate.`,
  );
  const privateKey = attempt(
    () => createPrivateKey({ key, passphrase: "" }),
    () =>
      `SANDBOX_AUDIT_TLS_KEY: ${keyFile} ${key.includes("ENCRYPTED") ? "has a passphrase. Remove it with `openssl pkey`" : "holds no PEM private key"}.`,
  );
  if (!leaf.checkPrivateKey(privateKey)) {
    throw new UserError(
      `SANDBOX_AUDIT_TLS_KEY: ${keyFile} is not the key of the first certificate in ${certFile}.`,
    );
  }
  attempt(
    () => createSecureContext({ cert, key }),
    (cause) => `Cannot use ${certFile} for TLS: ${cause}.`,
  );
  return { cert, key, leaf };
}

/** Why clients would refuse the certificate at this origin. The console still starts, for its own machine's sake. */
export function certificateWarnings({ leaf }: Certificate, origin: string, now = Date.now()): string[] {
  const host = new URL(origin).hostname.replace(/^\[|\]$/g, "");
  const warnings = [];
  if (now < Date.parse(leaf.validFrom) || now > Date.parse(leaf.validTo)) {
    warnings.push(
      `Clients will refuse the certificate: it is valid from ${leaf.validFrom} to ${leaf.validTo}.`,
    );
  }
  if (!(isIP(host) ? leaf.checkIP(host) : leaf.checkHost(host))) {
    warnings.push(
      `The certificate does not name ${host}, which links use. Set SANDBOX_AUDIT_PUBLIC_URL to an address that it names (${leaf.subjectAltName ?? "it has no subjectAltName"}).`,
    );
  }
  return warnings;
}
