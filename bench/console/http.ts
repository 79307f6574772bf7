import { request } from "node:http";
import { text } from "node:stream/consumers";

export const API = "/api/senate/sandbox-audit";
export const EVENTS = `${API}/events`;

/** Gives the reply's text, and throws unless it is a 200. It takes less of the shared cores than `fetch`. */
export function call(url: string, token: string, body?: string | Buffer): Promise<string> {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return new Promise((resolve, reject) => {
    const sent = request(url, { method: body ? "POST" : "GET", headers }, (reply) => {
      text(reply).then((answer) => {
        if (reply.statusCode === 200) resolve(answer);
        else reject(new Error(`${url} answered ${reply.statusCode}: ${answer.slice(0, 300)}`));
      }, reject);
    });
    sent.on("error", reject).end(body);
  });
}

export async function millisecondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
