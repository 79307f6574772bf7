// Whom the proxy trusts, and how the job's programs come to trust the run's authority.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { readSmallFile } from "@/collectors/linux/small-file";
import { GuardedFolder } from "@/collectors/sandbox/home/guarded-folder";
import type { Environment } from "@/collectors/sandbox/view/environment";

const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];
/** Each names a file that replaces a program's authorities. Go, Ruby and Python's `ssl` read the first. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "REQUESTS_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "CARGO_HTTP_CAINFO",
  "AWS_CA_BUNDLE",
  "NIX_SSL_CERT_FILE",
  "PIP_CERT",
];
const NODE_VARIABLE = "NODE_EXTRA_CA_CERTS";
const MAX_BUNDLE_BYTES = 16 * 2 ** 20;
const PEM = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;

/** Nothing else in the file is kept, so a key beside a certificate does not reach the job. */
function certificatesIn(file: string | undefined): string[] {
  return (file && readSmallFile(file, MAX_BUNDLE_BYTES)?.replaceAll("\r", "").match(PEM)) || [];
}

/** The system's authorities, and those that the user's variables add. */
export function readAuthorities(variables: Record<string, string | undefined>): string[] {
  const system = SYSTEM_BUNDLES.flatMap(certificatesIn);
  const added = [...BUNDLE_VARIABLES, NODE_VARIABLE].flatMap((name) => certificatesIn(variables[name]));
  return [...new Set([...(system.length > 0 ? system : rootCertificates), ...added])];
}

/** Java reads no PEM. This is its JKS format, with a trusted-certificate entry for each. */
function javaKeyStore(certificates: string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
  const sized = (bytes: Buffer, width: number): Buffer[] => [number(bytes.length, width), bytes];
  const [MAGIC, VERSION, TRUSTED_CERTIFICATE] = [0xfeedfeed, 2, 2];
  const entries = certificates.flatMap((pem, index) => [
    number(TRUSTED_CERTIFICATE, 4),
    ...sized(Buffer.from(`authority-${index}`), 2),
    number(Date.now(), 8),
    ...sized(Buffer.from("X.509"), 2),
    ...sized(Buffer.from(pem.replace(PEM, "$1"), "base64"), 4),
  ]);
  const store = Buffer.concat([
    number(MAGIC, 4),
    number(VERSION, 4),
    number(certificates.length, 4),
    ...entries,
  ]);
  // The format's checksum, over Java's default password and a fixed phrase.
  const password = Buffer.from("changeit", "utf16le").swap16();
  return Buffer.concat([
    store,
    createHash("sha1").update(password).update("Mighty Aphrodite").update(store).digest(),
  ]);
}

/** Writes the job's authorities into its private folder, and gives the variables that name them. */
export function trustVariables(
  folder: string,
  own: string,
  others: string[],
  environment: Environment,
): Environment {
  const write = (name: string, content: string | Buffer): string => {
    new GuardedFolder(folder).write(name, content);
    return join(folder, name);
  };
  const bundle = write("authorities.pem", `${[own, ...others].join("\n")}\n`);
  const store = `-Djavax.net.ssl.trustStore="${write("authorities.jks", javaKeyStore([own, ...others]))}"`;
  // Node has authorities of its own, and would parse the whole bundle at every start.
  const forNode = [own, ...certificatesIn(environment[NODE_VARIABLE])];
  return {
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
    [NODE_VARIABLE]: write("authority.pem", `${forNode.join("\n")}\n`),
    JAVA_TOOL_OPTIONS: [environment.JAVA_TOOL_OPTIONS ?? [], store].flat().join(" "),
  };
}
