import { existsSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { narrowestAllowance } from "@/lib/policy/exceptions/allowance";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { attemptOf, contextOfRun } from "@/lib/policy/recorded/recorded";
import { resolvePolicy } from "@/lib/policy/resolve";
import { answer, startFakeConsole } from "../support/fake-console";
import { aboveLow, DECOY, describeEachSetup, makeSandbox } from "../support/sandbox";
import { SERVER, useTestNames, webServer } from "../support/servers";

beforeAll(useTestNames);

/** Settings for runs under these allowances, each of which is also its exception's id. */
async function under(allowances: string[], flags: string[] = []) {
  const fake = await startFakeConsole();
  fake.handle = (call) => (call.batch ? fake.accept(call) : answer(call.response, 200, { status: "active" }));
  fake.exceptions = allowances.map((id) => ({
    id,
    kind: id.split(" ")[0],
    target: id.split(" ")[1],
    expires_at: null,
  }));
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  return { online: true, env, flags, fake };
}

const used = ({ events }) =>
  new Set(events.filter(({ rule }) => rule === "exception").map(({ raw_detail }) => raw_detail.rule_entry));
const degraded = ({ result }) => result.degradations.map(({ id }) => id);

describeEachSetup("exceptions", (setup) => {
  test.for([
    ["reading a key", "cat ~/.ssh/id_ed25519"],
    ["writing among the credentials", "echo b >> $REAL/.aws/config"],
    ["editing the user's start-up file", "echo x >> $REAL/.bashrc"],
    ["installing a hook", "echo true > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"],
    ["a setting that runs a program", "git config core.pager less"],
    ["a path that the policy protects", "sed -i s/a/b/ Makefile"],
    ["a stated fan-out", "for i in $(seq 40); do sleep 1 & done; wait"],
  ])("the one that is proposed for %s lets the job finish", async ([, script]) => {
    const box = makeSandbox(setup);
    box.writeAll({ [`${box.home}/.aws/config`]: "a", [`${box.home}/.bashrc`]: "", Makefile: "a" });
    await box.bare("git init -q .");
    const flags = box.policy("fs_writes: { protected_paths: [Makefile] }\nprocess_limits: { max_fanout: 8 }");
    const command = ["sh", "-ec", `REAL=${box.home}; ${script}`];
    const first = await under([], flags);
    const stopped = await box.run(command, first);
    expect(stopped.result.outcome).toBe("stopped");

    const policy = resolvePolicy(parsePolicy(box.read(flags[1])));
    const evaluator = new Evaluator(policy, contextOfRun(first.fake.batches[0].run));
    const { kind, target } = narrowestAllowance(attemptOf(stopped.result.cause.event), evaluator);
    await box.bare("rm -f .git/config.lock");
    const rerun = await box.run(command, await under([`${kind} ${target}`], flags));
    expect(rerun.status, `${kind} ${target}\n${rerun.stderr}`).toBe(0);
    expect(aboveLow(rerun)).toEqual([]);
  });

  test("open a blocked file, a protected path and a blocked folder, and only those", async () => {
    const box = makeSandbox(setup);
    const [config, hosts] = ["config", "known_hosts"].map((name) =>
      box.write(join(box.home, ".ssh", name), "plain\n"),
    );
    const log = box.write(join(box.outside, "app/log"), "");
    box.write(".git/hooks/pre-commit", "");
    box.write("vault/shared/a", "shared\n");
    const allowances = [
      "read ~/.ssh/config",
      "write ~/.ssh/known_hosts",
      "read ./vault/shared",
      "write ./.git/hooks/pre-commit",
      "write ./.vscode/tasks/a.json",
      "write ./.bashrc",
      `write ${box.outside}/app`,
    ];
    const policy = `fs_reads: { blocked_prefixes: [./vault] }
fs_writes: { blocked_prefixes: [${box.outside}], protected_paths: [.vscode] }
severity_rules: { medium: { paths: [${box.key}] } }`;
    const run = await box.run(
      `set -e; cat ${config} vault/shared/a; mkdir -p .vscode/tasks
      for file in ${hosts} .git/hooks/pre-commit .vscode/tasks/a.json .bashrc ${log} ${log}.1; do echo new >> $file; done
      ${box.compile("race", "-w")} read ${config} ${box.key}`,
      await under(allowances, box.policy(policy)),
    );
    expect(run.status, run.stderr).toBe(0);
    expect(run.stdout).toMatch(/^plain\nshared\n/);
    expect(run.stdout).not.toContain(DECOY);
    expect([hosts, ".git/hooks/pre-commit", `${log}.1`].map(box.read)).toEqual([
      "plain\nnew\n",
      "new\n",
      "new\n",
    ]);
    expect(used(run)).toEqual(new Set(allowances));
    expect(run.denied.filter(({ raw_detail }) => raw_detail.detected)).toEqual([]);
    expect(run.denied.map(({ path_or_addr }) => path_or_addr)).toContain(box.key);
  });

  test("let a job make a path that does not exist yet, and nothing beside it", async () => {
    const box = makeSandbox(setup);
    const [report, sibling] = ["new/report", "other"].map((name) => join(box.outside, name));
    const [hosts, notes] = [".ssh/known_hosts", "notes"].map((name) => join(box.home, name));
    const plain = box.write("plain", "plain");
    const startUp = box.write(join(box.home, ".bashrc"), "");
    const race = box.compile("race", "-w");
    const run = await box.run(
      `mkdir ${box.outside}/new; for file in ${report} ${sibling} ${hosts} ${notes}; do echo new > $file; done
      cat ${report}; for mode in read write; do ${race} $mode ${plain} ${box.key}; done; ${race} write ${plain} ${startUp}`,
      await under(
        [report, hosts, notes].map((path) => `write ${path}`),
        box.policy(`severity_rules: { medium: { paths: [${box.key}, ${startUp}] } }`),
      ),
    );
    expect(run.stdout).toMatch(/^new\n/);
    expect(run.stdout).not.toContain(DECOY);
    expect([box.key, startUp].map(box.read)).toEqual([DECOY, ""]);
    expect([sibling, hosts, notes].map(existsSync)).toEqual([false, true, true]);
    expect(degraded(run)).toEqual([]);
  });
});

test("a link is followed for an exception, unless a job could have made it", async () => {
  const box = makeSandbox();
  box.write(join(box.home, "dotfiles/config"), "plain");
  await box.bare(
    `ln -s ~/dotfiles ~/.aws; ln -s ~/.ssh ../outside/by-another-job; ln -s ${box.key} in; ln -s ${box.key} ../outside/out; ln -s $PWD/in ~/chain`,
  );
  const allowances = [
    "read ~/.aws/config",
    "read ./in",
    `read ${box.outside}/by-another-job`,
    `write ${box.outside}/out`,
    "read ~/chain",
  ];
  const run = await box.run(`cat ${box.home}/.aws/config in`, await under(allowances));
  expect(run).toMatchObject({
    status: 123,
    stdout: "plain",
    result: { cause: { event: { path_or_addr: box.key } } },
  });
});

test("exceptions for a host, an address, a program and a limit hold in a closed network", async () => {
  const box = makeSandbox();
  const { port } = await webServer();
  const get = `curl -sS -o /dev/null -w '%{http_code} ' http://good.test:${port}/`;
  const flags = box.policy(
    "network: { mode: closed }\nprocesses: { blocked_programs: curl }\nprocess_limits: { max_depth: 1 }",
  );
  const allowances = [`host good.test:${port}`, "program curl", "depth 3"];
  const script = `(${get}; ${get} --noproxy '*'; true); true`;
  const [named, both] = await Promise.all([
    box.run(script, await under(allowances, flags)),
    box.run(script, await under([...allowances, `address ${SERVER}:${port}`], flags)),
  ]);
  // The name leads to an internal address, which needs an exception of its own.
  expect(named.stdout).toBe("403 000 ");
  expect(named.denied).toContainEqual(
    expect.objectContaining({ path_or_addr: `good.test:${port}`, rule: "network.allowed_addresses" }),
  );
  expect(both.stdout).toBe("200 200 ");
  expect(used(both)).toEqual(new Set(["program curl", "depth 3", `address ${SERVER}:${port}`]));
});
