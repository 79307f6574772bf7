// A stand-in for three providers' streaming APIs. Its "model" asks for one shell command after another, and then
// says "All done".
import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";

export const LAST_WORDS = "All done";

function stream(response: ServerResponse, events: any[]) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events)
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  response.end();
}

const countOf = (body: object, marker: string) => JSON.stringify(body).split(marker).length - 1;

function anthropic(body: any, commands: string[]) {
  const turn = countOf(body.messages, '"type":"tool_result"');
  const command = body.tools?.some(({ name }) => name === "Bash") ? commands[turn] : undefined;
  const [block, delta] = command
    ? [
        { type: "tool_use", id: `toolu_${turn}`, name: "Bash", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: LAST_WORDS },
      ];
  const usage = { input_tokens: 1, output_tokens: 1 };
  return [
    {
      type: "message_start",
      message: {
        id: `msg_${turn}`,
        type: "message",
        role: "assistant",
        model: body.model,
        content: [],
        usage,
      },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage },
    { type: "message_stop" },
  ];
}

function openai(body: any, commands: string[]) {
  const turn = countOf(body.input, '"type":"function_call_output"');
  const cmd = commands[turn];
  const item = cmd
    ? {
        type: "function_call",
        call_id: `call_${turn}`,
        name: "exec_command",
        arguments: JSON.stringify({ cmd }),
      }
    : {
        type: "message",
        role: "assistant",
        id: `msg_${turn}`,
        content: [{ type: "output_text", text: LAST_WORDS }],
      };
  return [
    { type: "response.created", response: { id: `resp_${turn}` } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: `resp_${turn}` } },
  ];
}

function google(body: any, commands: string[]) {
  const command = body.tools ? commands[countOf(body.contents, '"functionResponse"')] : undefined;
  const part = command
    ? { functionCall: { name: "run_shell_command", args: { command } } }
    : { text: LAST_WORDS };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
}

/** `others` answers what is not a request for the model, by path. */
export function provider(commands: string[], others: Record<string, object> = {}) {
  const requests: { host?: string; path: string; headers: IncomingMessage["headers"]; body: string }[] = [];
  async function serve(request: IncomingMessage, response: ServerResponse) {
    const [path, body] = [request.url!.split("?")[0], await text(request)];
    requests.push({ host: request.headers.host, path, headers: request.headers, body });
    const model = path.endsWith("/messages")
      ? anthropic
      : path.endsWith("/responses")
        ? openai
        : path.endsWith(":streamGenerateContent")
          ? google
          : undefined;
    if (model && request.method === "POST") return stream(response, model(JSON.parse(body), commands));
    response
      .writeHead(others[path] ? 200 : 404, { "content-type": "application/json" })
      .end(JSON.stringify(others[path] ?? {}));
  }
  return { requests, serve };
}
