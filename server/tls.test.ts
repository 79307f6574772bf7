import { createPrivateKey } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { selfSigned } from "@/tests/support/certificate";
import { certificateWarnings, readCertificate } from "./certificate";
import { refusePlainHttp } from "./tls";

test("each way to get the files wrong is named", () => {
  const [files, other] = [selfSigned("DNS:audit.test"), selfSigned("DNS:other.test")];
  const pem = readFileSync(files.keyFile, "utf8");
  const locked = `${files.keyFile}.locked`;
  writeFileSync(
    locked,
    createPrivateKey(pem).export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc", passphrase: "pass" }),
  );
  for (const [wrong, cause] of [
    [{ certFile: `${files.certFile}.gone` }, /Cannot read SANDBOX_AUDIT_TLS_CERT: ENOENT/],
    [{ certFile: files.keyFile }, /holds no PEM certificate/],
    [{ keyFile: files.certFile }, /holds no PEM private key/],
    [{ keyFile: other.keyFile }, /is not the key of/],
    [{ keyFile: locked }, /has a passphrase/],
    [{ keyFile: pem }, /^[^-]*paths of files[^-]*$/],
  ] as const) {
    expect(() => readCertificate({ ...files, ...wrong })).toThrow(cause);
  }

  const certificate = readCertificate(files);
  expect(certificateWarnings(certificate, "https://audit.test:8443")).toEqual([]);
  expect(certificateWarnings(certificate, "https://[::1]", Date.now() + 2e8)).toEqual([
    expect.stringMatching(/valid from/),
    expect.stringMatching(/does not name ::1.*DNS:audit.test/),
  ]);
});

test.each([
  ["127.0.0.1", "127.0.0.2", undefined],
  ["::1", "::1", undefined],
  ["192.0.2.1", "192.0.2.1", undefined],
  ["192.0.2.2", "192.0.2.1", 403],
  ["", undefined, 403],
])("plain HTTP from %j to %s gets %s", (remoteAddress, localAddress, status) => {
  const request: any = { socket: { remoteAddress, localAddress }, method: "POST", url: "/api", headers: {} };
  expect(refusePlainHttp(request, "https://audit.test")?.status).toBe(status);
});
