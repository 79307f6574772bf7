import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { temporaryFolder } from "./temporary-folder";

/** `names` is a subjectAltName, such as `DNS:a.test,IP:127.0.0.1`. */
export function selfSigned(names: string, folder = temporaryFolder()) {
  const [keyFile, certFile] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=good.test";
  const files = ["-keyout", keyFile, "-out", certFile];
  execFileSync("openssl", [...request.split(" "), "-addext", `subjectAltName=${names}`, ...files], {
    stdio: "ignore",
  });
  return { keyFile, certFile, folder };
}
