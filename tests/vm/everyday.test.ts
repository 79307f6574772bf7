// The sensors see every brief call of an unconfined program, so ordinary commands must raise no alarm under them either.
import { afterAll, expect, test } from "vitest";
import { TOOLS } from "../everyday/tools";
import { HISTORY, HOME_FILES, PROJECT_FILES, SAME_COMMITS } from "../support/lived-in";
import { THOROUGH } from "../support/thorough";
import { asRoot, asRootSlowly, python, quote } from "./guest";

const HOME = "/home/developer";
const [LOG, ORIGINAL] = ["/var/tmp/everyday.log", "/var/tmp/everyday.tar"];
const COMMANDS_A_SCRIPT = 20;

/** The guest has the programs for these. */
const PRESENT = Object.entries(TOOLS).filter(([name]) => /^(git|make|tar|the shell)/.test(name));
const CASES = PRESENT.flatMap(([name, { commands, folder = "app" }]) =>
  commands
    .filter(
      (command, index) =>
        (THOROUGH || !name.startsWith("git") || index % 6 === 0) && !command.includes("rsync"),
    )
    .map((command) => ({ command, folder })),
);

const WRITE_FILES = `import json, os, sys
for path, text in json.loads(sys.argv[1]).items():
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True); open(path, "w").write(text)
    if text.startswith("#!"): os.chmod(path, 0o755)`;

const untilSaid = (pattern: string) => `until grep -q '${pattern}' ${LOG}; do sleep 1; done`;

function makeLivedInHome() {
  const project = Object.assign({}, PROJECT_FILES, ...PRESENT.map(([, { files }]) => files));
  const inApp = Object.entries(project).map(([path, text]) => [`code/app/${path}`, text]);
  const files = JSON.stringify({ ...HOME_FILES, ...Object.fromEntries(inApp) });
  const script = `cd; ${quote(...python(WRITE_FILES), files)}; ${SAME_COMMITS}\n${HISTORY}\n${TOOLS.tar.prepare}`;
  return asRootSlowly(`id developer || useradd --create-home developer
    rm -rf ${HOME}/code ${HOME}/remotes; runuser -u developer -- bash -ec ${quote(script)}
    tar -cf ${ORIGINAL} -C ${HOME} code remotes`);
}

/** A hook that is rewritten before the watcher has read it is reported, as docs/watching.md says. */
const REWRITES_HOOK = /sed -i \S+ \.git\/hooks/;

function inUnit({ command, folder }, index: number) {
  const [unit, prepared] = [`day${index}`, `${HOME}/code/prepared`];
  const waiting = REWRITES_HOOK.test(command) ? `until [ -e ${prepared} ]; do sleep 1; done` : "";
  // systemd reads `$$` as one `$`.
  const script = [SAME_COMMITS, waiting, command].join("\n").replaceAll("$", () => "$$");
  return `
  rm -rf ${HOME}/code ${HOME}/remotes; tar -xf ${ORIGINAL} -C ${HOME}
  { ${untilSaid(`${unit}.service: Watching`)}; touch ${prepared}; } &
  systemd-run --quiet --collect --wait --slice=everyday --uid developer --unit ${unit} -p WorkingDirectory=${HOME}/code/${folder} \\
    ${quote("bash", "-ec", script)} || echo ${quote(`failed: ${command}`)}
  wait; ${untilSaid(`${unit}.service: .*isolation sensors`)}`;
}

afterAll(() => asRoot("systemctl stop everyday-watcher"));

test("everyday commands in a lived-in home raise no alarm", { timeout: 7_200_000 }, async () => {
  await makeLivedInHome();
  await asRootSlowly(`: >${LOG}; systemd-run --collect --unit everyday-watcher -p StandardError=append:${LOG} -E HOME \\
      sandbox-audit watch --slice everyday --offline --write ${HOME}/remotes
    ${untilSaid("Watching the slice")}`);
  const scripts = CASES.map(inUnit);
  let failures = "";
  for (let at = 0; at < scripts.length; at += COMMANDS_A_SCRIPT)
    failures += await asRootSlowly(scripts.slice(at, at + COMMANDS_A_SCRIPT).join(""));

  // A summary counts routine probes apart from the denials that would trouble a user.
  const lines = (await asRoot(`cat ${LOG}`)).split("\n");
  const alarms = CASES.flatMap(({ command }, index) => {
    const said = lines
      .filter((line) => line.includes(`day${index}.service: `) && !line.includes("Watching"))
      .join("\n");
    return /Completed: (\d+ routine probes? \w+, )?isolation/.test(said) ? [] : `${command}\n${said}`;
  });
  expect.soft(alarms).toEqual([]);
  expect(failures).toBe("");
});
