import { readConsoleConfig } from "@/collectors/delivery/config";
import { requestConsole, unexpectedReply } from "@/collectors/delivery/request";
import { UserError } from "@/lib/node/system/errors";
import { DECISION_WORDS, describeWish, type ApprovalDecision, type Wish } from "@/lib/policy/approval";
import { formatCommand } from "@/lib/text/command";
import { visible } from "@/lib/text/visible";

const TIMEOUT_MS = 30_000;
const MIN_ID_LENGTH = 4;

type Listed = Wish & {
  id: string;
  analysis_id: string;
  host: string;
  command: string[];
  argv: string[] | null;
  expires_at: string;
};

async function call(path: string, body?: object): Promise<Record<string, unknown>> {
  const config = readConsoleConfig();
  if (!config)
    throw new UserError("No console is configured. Set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.");
  const reply = await requestConsole(config, {
    path: `/api/senate/approvals${path}`,
    body: body && [Buffer.from(JSON.stringify(body))],
    timeoutMs: TIMEOUT_MS,
  });
  if (reply.status === 200 && (body ? reply.json.id : reply.json.approvals)) return reply.json;
  if (reply.status !== 403) throw unexpectedReply(config, reply);
  throw new UserError(
    "This token may not do that. Set SANDBOX_AUDIT_TOKEN to a reviewer's token, which an admin makes under Settings.",
  );
}

const pending = async (): Promise<Listed[]> => (await call("?status=pending")).approvals as Listed[];

function describe(approval: Listed): string {
  const { id, targets, analysis_id, host, command, argv, expires_at } = approval;
  const seconds = Math.max(0, Math.round((Date.parse(expires_at) - Date.now()) / 1000));
  const lines = [
    `${describeWish(approval)}.`,
    ...targets.slice(1).map((target) => `Also: ${target}`),
    ...(argv ? [`Process: ${formatCommand(argv)}`] : []),
    `Job: ${formatCommand(command)} (${analysis_id} on ${host})`,
    `Denied in ${seconds} s unless someone answers.`,
  ];
  return `${[id, ...lines].map(visible).join("\n  ")}\n`;
}

export async function listApprovals(asJson: boolean | undefined): Promise<string> {
  const approvals = await pending();
  if (asJson) return `${JSON.stringify({ approvals }, null, 2)}\n`;
  return approvals.toReversed().map(describe).join("") || "No job is waiting.\n";
}

async function wholeId(start: string): Promise<string> {
  if (/^[\da-f-]{36}$/i.test(start)) return start;
  const [match, ...others] = (await pending()).filter(({ id }) => id.startsWith(start.toLowerCase()));
  if (match && others.length === 0 && start.length >= MIN_ID_LENGTH) return match.id;
  throw new UserError(
    match
      ? `Give more of the id than "${visible(start)}".`
      : `No waiting request has an id that starts with "${visible(start)}".`,
  );
}

export async function answerApproval(
  id: string,
  decision: ApprovalDecision,
  note: string | undefined,
): Promise<string> {
  const answered: unknown = await call(`/${await wholeId(id)}/decision`, { decision, note });
  return `${visible(describeWish(answered as Listed))}. You ${DECISION_WORDS[decision]}.\n`;
}
