// A bundle of its own, so that a run which intercepts nothing never loads the certificate library.
import { KeyObject, randomBytes, type webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";
import { Recent } from "@/lib/text/recent";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
/** A wildcard rule lets the job choose the names. */
const CERTIFICATES_KEPT = 256;

/** The authority of one run. Its key is only ever in the collector's memory. */
export interface Authority {
  /** In PEM. */
  certificate: string;
  contextFor(host: string): Promise<SecureContext>;
}

/** The keys end with the run, so the dates need only outlast it. */
const basics = (): Pick<x509.X509CertificateCreateParamsBase, "serialNumber" | "notBefore" | "notAfter"> => ({
  serialNumber: `01${randomBytes(15).toString("hex")}`,
  notBefore: new Date(Date.now() - DAY_MS),
  notAfter: new Date(Date.now() + 365 * DAY_MS),
});

const makeKeys = (isExtractable: boolean): Promise<CryptoKeyPair> =>
  crypto.subtle.generateKey(ALGORITHM, isExtractable, ["sign", "verify"]);

export async function makeAuthority(runId: string): Promise<Authority> {
  const [own, servers] = [await makeKeys(false), await makeKeys(true)];
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...basics(),
    name: `O=Sandbox Audit, CN=Sandbox Audit run ${runId}`,
    keys: own,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(own.publicKey),
    ],
  });
  const key = KeyObject.from(servers.privateKey as webcrypto.CryptoKey).export({
    type: "pkcs8",
    format: "pem",
  });

  async function issue(host: string): Promise<SecureContext> {
    const leaf = await x509.X509CertificateGenerator.create({
      ...basics(),
      subject: "CN=Intercepted by Sandbox Audit",
      issuer: root.subject,
      publicKey: servers.publicKey,
      signingKey: own.privateKey,
      signingAlgorithm: ALGORITHM,
      extensions: [
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        // Python refuses a certificate without this, from 3.13.
        await x509.AuthorityKeyIdentifierExtension.create(own.publicKey),
      ],
    });
    return createSecureContext({ key, cert: leaf.toString("pem") });
  }
  const issued = new Recent<Promise<SecureContext>>(CERTIFICATES_KEPT);
  return { certificate: root.toString("pem"), contextFor: (host) => issued.get(host, () => issue(host)) };
}
