import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

/** Stands for the part of a Slack URL that must never be shown. */
export const SECRET_PATH = "/services/T0000/B0000/xoxDecoyPathToken";

export interface Received {
  url: string;
  headers: Record<string, string>;
  body: string;
  json: any;
}

/** A webhook's receiver on loopback. It answers 200, until a test replaces `answer`. */
export async function startReceiver() {
  const requests: Received[] = [];
  const server = createServer(async (request, response) => {
    let body = "";
    for await (const chunk of request.setEncoding("utf8")) body += chunk;
    requests.push({ url: request.url!, headers: request.headers as any, body, json: JSON.parse(body) });
    receiver.answer(response);
  });
  const listen = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(0);
  const { port } = server.address() as AddressInfo;
  const receiver = {
    url: `http://127.0.0.1:${port}${SECRET_PATH}`,
    port,
    requests,
    ids: () => requests.map(({ headers }) => headers["webhook-id"]),
    answer: (response: ServerResponse): unknown => response.end("ok"),
    start: () => listen(port),
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return receiver;
}
