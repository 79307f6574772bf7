// Makes each kind of request to servers of its own, and prints what came of it.
import { once } from "node:events";
import { createServer, get } from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { promisify } from "node:util";

async function attempt(name, use) {
  try {
    console.log(name, await use());
  } catch (error) {
    console.log(name, error.code);
  }
}

const servers = [createServer, http2.createServer].map((make) => make((_, reply) => reply.end()));
await Promise.all(
  servers.map((server, index) => once(server.listen(8101 + index, "127.0.0.1"), "listening")),
);
const answer = async (request) => (await once(request, "response"))[0];
const [plain, multiplexed] = ["http://127.0.0.1:8101", "http://127.0.0.1:8102"];

await attempt("fetch", async () => (await fetch(`${plain}/fetch?q=hidden#hidden`)).status);
await attempt("data", async () => (await fetch("data:,local")).text());
await attempt("get", async () => (await answer(get("http://me:hidden@127.0.0.1:8101/get"))).statusCode);
await attempt("https", () => answer(https.request({ host: "127.0.0.1", port: 8101, path: "/tls" }).end()));
await attempt("http2", async () => {
  const session = await promisify(http2.connect)(multiplexed);
  return (await answer(session.request({ ":path": "/two?q=hidden" })))[":status"];
});
process.exit();
