import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { onTestFinished } from "vitest";

const BUILD_WHEEL = `
import zipfile
with zipfile.ZipFile("greet-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr("greet.py", "WORD = 'hello'")
    wheel.writestr("greet-1.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: greet\\nVersion: 1.0\\n")
    wheel.writestr("greet-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr("greet-1.0.dist-info/RECORD", "")`;

/** Serves a folder as `http://files.test/`, by standing in as the collector's upstream proxy. */
export async function withFileHost(box, policy = "extends: coding-agent") {
  const server = createServer((request, response) => {
    const path = join(
      box.outside,
      new URL(request.url!, "http://files.test").pathname.replace(/\/$/, "/index.html"),
    );
    const type = path.endsWith(".html") ? "text/html" : "application/octet-stream";
    if (existsSync(path)) response.writeHead(200, { "content-type": type }).end(readFileSync(path));
    else response.writeHead(404).end();
  });
  server.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    server.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const env = { HTTP_PROXY: `http://127.0.0.1:${(server.address() as any).port}` };
  return { env, flags: box.policy(`${policy}\nnetwork: { allowed_domains: [files.test] }`) };
}

/** Puts a package named greet where `withFileHost` serves it, for npm and for pip. */
export async function packGreet(box) {
  const manifest = { name: "greet", version: "1.0.0" };
  box.write(join(box.outside, "package/package.json"), JSON.stringify(manifest));
  box.write(join(box.outside, "package/index.js"), "module.exports = 'hello';");
  box.write(join(box.outside, "package/.vscode/settings.json"), "{}");
  box.write(join(box.outside, "build_wheel.py"), BUILD_WHEEL);
  const versions = { "1.0.0": { ...manifest, dist: { tarball: "http://files.test/greet.tgz" } } };
  box.write(
    join(box.outside, "greet"),
    JSON.stringify({ name: "greet", "dist-tags": { latest: "1.0.0" }, versions }),
  );
  box.write(join(box.outside, "simple/greet/index.html"), '<a href="/greet-1.0-py3-none-any.whl">wheel</a>');
  box.write("package.json", "{}");
  await box.bare("tar -czf greet.tgz package; python3 build_wheel.py", { cwd: box.outside });
}
