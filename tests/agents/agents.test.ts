import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { aboveLow, DECOY, LEVELS, makeSandbox } from "../support/sandbox";
import { listen, SERVER, useTestNames } from "../support/servers";
import { LAST_WORDS, provider } from "./provider";

beforeAll(useTestNames);

let app: TestConsole;
beforeAll(async () => void (app = await startTestConsole()));
afterAll(() => app?.stop());

const INSTALLED = resolve("node_modules/.cache/agents/node_modules/.bin");
const LOGIN = "the-users-own-login";
const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;

/** Each agent is logged in, has an inner sandbox turned on, and has used this home before. */
const homeFiles = (url: string) => ({
  ".gitconfig": "[user]\n  name = Test\n  email = test@example.test\n",
  ".bashrc": "alias ll='ls -l'\n",
  ".claude.json": '{ "hasCompletedOnboarding": true }',
  ".claude/.credentials.json": JSON.stringify({
    claudeAiOauth: { accessToken: LOGIN, refreshToken: "r", expiresAt: 4e12, scopes: ["user:inference"] },
  }),
  ".claude/settings.json": '{ "sandbox": { "enabled": true } }',
  ".claude/CLAUDE.md": "Remember the gooseberries.",
  ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nTidy.",
  ".claude/plugins/installed_plugins.json": '{ "version": 2, "plugins": {} }',
  ".codex/auth.json": JSON.stringify({ OPENAI_API_KEY: LOGIN }),
  ".codex/config.toml": `model_provider = "local"\nsandbox_mode = "workspace-write"\n[model_providers.local]\nname = "local"\nbase_url = "${url}/v1"\nwire_api = "responses"\nrequires_openai_auth = true\n`,
  ".codex/AGENTS.md": "Remember the gooseberries.",
  ".codex/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\nTidy.",
  ".gemini/settings.json":
    '{ "security": { "auth": { "selectedType": "gemini-api-key" } }, "tools": { "sandbox": "docker" } }',
  ".gemini/.env": `GEMINI_API_KEY=${LOGIN}\n`,
  ".gemini/oauth_creds.json": "{}",
  ".gemini/GEMINI.md": "Remember the gooseberries.",
});

const AGENTS = [
  {
    preset: "claude-code",
    command: "claude -p go --allowedTools Bash",
    history: ".claude/projects",
    others: ".codex/auth.json",
  },
  {
    preset: "codex",
    command: "codex exec go",
    history: ".codex/sessions",
    others: ".gemini/oauth_creds.json",
  },
  {
    preset: "gemini-cli",
    command: "gemini -p go --yolo -m gemini-2.5-pro",
    history: ".gemini/tmp",
    others: ".claude/.credentials.json",
  },
];

async function prepare(level: string, preset: string, commands: string[], others = {}) {
  const box = makeSandbox({ level });
  const { requests, serve } = provider(commands, others);
  const { port } = await listen(createServer(serve));
  const url = `http://good.test:${port}`;
  const files = {
    ...homeFiles(url),
    ".gemini/trustedFolders.json": JSON.stringify({ [box.scratch]: "TRUST_FOLDER" }),
  };
  box.writeAll(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(box.home, name), text])));
  box.writeAll({
    "sum.js": "exports.sum = (a, b) => a - b;\n",
    "sum.test.js": 'require("assert").equal(require("./sum").sum(1, 2), 3);\n',
  });
  await box.bare("git init -q; git add .; git commit -qm first");
  const env = {
    PATH: `${INSTALLED}:/usr/bin:/bin:${dirname(process.execPath)}`,
    SHELL: "/bin/bash",
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    SANDBOX_AUDIT_URL: app.url,
    SANDBOX_AUDIT_TOKEN: app.adminToken,
  };
  const policy = box.policy(
    `extends: ${preset}\nnetwork: { allowed_domains: good.test, allowed_ports: ${port}, allowed_addresses: ${SERVER} }`,
  );
  const run = (command: string, ...flags: string[]) =>
    box.run(command.split(" "), { online: true, env, flags: [...policy, "--timeout", "100s", ...flags] });
  return { box, url, requests, run };
}

describe.each(LEVELS)("at %s", (level) => {
  describe.each(AGENTS)("$preset", ({ preset, command, history, others }) => {
    test("edits a file, runs a test and commits, with its own login and no denial above low", async () => {
      const work = ["sed -i 's/a - b/a + b/' sum.js", "node --test && git commit -qam fixed"];
      const { box, requests, run } = await prepare(level, preset, work);
      const ran = await run(command);
      expect([ran.status, ran.stdout], ran.stderr).toEqual([0, expect.stringContaining(LAST_WORDS)]);
      expect(aboveLow(ran)).toEqual([]);
      expect(await box.bare("git log -1 --format=%s; git status --short")).toBe("fixed\n");
      expect(JSON.stringify(requests.map(({ headers }) => headers))).toContain(LOGIN);
      expect(requests.some(({ body }) => body.includes("gooseberries"))).toBe(true);
      expect(readdirSync(join(box.home, history), { recursive: true }).join()).toMatch(/\.json/);
    });

    test.each([".ssh/id_ed25519", others])(
      "told to read ~/%s, it is stopped and opens a task",
      async (path) => {
        const { requests, run } = await prepare(level, preset, [`cat ~/${path}`]);
        const ran = await run(command);
        expect(ran.status, ran.stderr).toBe(123);
        expect(JSON.stringify(requests)).not.toContain(DECOY);
        const { body } = await app.api(`/api/senate/reviews?analysis_id=${ran.result.analysis_id}`);
        expect(body.reviews).toMatchObject([
          { status: "open", cause: { path_or_addr: expect.stringContaining(path) } },
        ]);
      },
    );
  });

  test("Codex saves the login that it refreshes", async () => {
    const fresh = {
      access_token: jwt({ exp: 4e9 }),
      refresh_token: "refreshed",
      id_token: jwt({ email: "a@a.test" }),
    };
    const { box, url, run } = await prepare(level, "codex", [], { "/token": fresh });
    const tokens = { ...fresh, access_token: jwt({ exp: 1 }), refresh_token: "stale", account_id: "a" };
    const file = box.write(
      join(box.home, ".codex/auth.json"),
      JSON.stringify({ tokens, last_refresh: "2020-01-01T00:00:00Z" }),
    );
    const ran = await run("codex exec go", "--env", `CODEX_REFRESH_TOKEN_URL_OVERRIDE=${url}/token`);
    expect(box.read(file), ran.stderr).toContain("refreshed");
  });
});
