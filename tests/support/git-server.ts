import { spawn } from "node:child_process";
import type { RequestListener } from "node:http";
import { posix } from "node:path";
import { buffer } from "node:stream/consumers";

/** Serves the repositories in `root` through git's own backend. Like most servers, it decodes a path and tidies it. */
export function gitBackend(root: string, login: string): RequestListener {
  return async (request, response) => {
    if (request.headers.authorization !== `Basic ${btoa(login)}`)
      return void response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const [path, query = ""] = request.url!.split("?");
    const env = {
      PATH: "/usr/bin:/bin",
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "user",
      REQUEST_METHOD: request.method,
      PATH_INFO: posix.normalize(decodeURIComponent(path)),
      QUERY_STRING: query,
      CONTENT_TYPE: request.headers["content-type"],
      GIT_PROTOCOL: request.headers["git-protocol"],
    };
    const backend = spawn("git", ["http-backend"], { env: env as any });
    request.pipe(backend.stdin.on("error", () => {}));
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(
      output
        .toString("latin1", 0, end)
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    response.writeHead(parseInt(Status), headers).end(output.subarray(end + 4));
  };
}
