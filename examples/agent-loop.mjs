// An agent loop that tells the model what the sandbox denied, so that it can correct itself.
// No real model is called: `scriptedModel` is a stand-in with fixed answers. Put your own in its place.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stdout } from "node:process";
import { auditedRun } from "sandbox-audit";

const MAX_TURNS = 5;

// The job may write in `work`, and not in `shared` beside it.
const folder = mkdtempSync(join(tmpdir(), "agent-loop-"));
const [work, shared] = [join(folder, "work"), join(folder, "shared")];
for (const each of [work, shared]) mkdirSync(each);

/** Takes the conversation, and gives a command to run or a last answer. */
async function scriptedModel(messages) {
  const { role, content } = messages.at(-1);
  if (role === "user") return { command: `echo "3 files checked" > ${shared}/report.txt` };
  if (/^deny file-write\* .*report\.txt$/m.test(content)) {
    return { command: 'echo "3 files checked" > report.txt && cat report.txt' };
  }
  return { answer: "The report is in report.txt." };
}

async function runTool(command) {
  const run = auditedRun(["sh", "-c", command], { cwd: work, timeoutMs: 60_000, offline: true });
  const result = await run.result;
  // A run that was refused or stopped by policy is for a person to look at, not for the model to retry.
  if (result.outcome !== "completed" && result.outcome !== "timed_out") throw new Error(result.cause.message);
  const output = `${result.stdout}${result.stderr}`.trimEnd();
  return `${output}\nexit ${result.exit_code}\n${result.violations_block}`;
}

try {
  const messages = [{ role: "user", content: "Write a report." }];
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const { command, answer } = await scriptedModel(messages);
    stdout.write(`scripted model: ${command ?? answer}\n`);
    if (!command) break;
    const content = await runTool(command);
    stdout.write(content);
    messages.push({ role: "assistant", content: command }, { role: "tool", content });
  }
} finally {
  rmSync(folder, { recursive: true });
}
