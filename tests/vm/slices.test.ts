import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { asRoot, asRootSlowly, DECOY, inGuest, quote } from "./guest";
import { api, CONSOLE_VARIABLES, journal, LONG, PATIENCE, startConsole } from "./sensing";

const WATCHER = "sandbox-audit-watch@jobs.service";
const HOME = "/home/analyst";
const KEY = `${HOME}/.ssh/id_ed25519`;
const LOGS = "/var/lib/sandbox-audit-watch/jobs/logs";
/** Each run of this file has analyses of its own. */
const tag = Date.now().toString(36);

const unit = (name: string, folder: string, script: string, ...flags: string[]) =>
  `systemd-run --quiet --collect --slice=jobs --uid analyst --unit ${name}-${tag} -p WorkingDirectory=${folder} \\
    -E SANDBOX_AUDIT_ANALYSIS_ID=${name}-${tag} ${flags.join(" ")} ${quote("bash", "-ec", script.replaceAll("$", "$$$$"))}`;

const eventsOf = async (name: string, filters = "") =>
  (await api(`sandbox-audit/events?limit=1000&analysis_id=${name}-${tag}${filters}`)).events;
const gapsOf = async (name: string) =>
  (await eventsOf(name, "&kind=degradation")).map((event) => event.path_or_addr);

async function finishedRuns(label: string, count: number) {
  const runs = async () => (await api(`runs?limit=200&status=finished&label=${label}`)).runs;
  await expect.poll(async () => (await runs()).length, PATIENCE).toBe(count);
  return runs();
}

const untilWatching = () =>
  vi.waitUntil(async () => (await journal(WATCHER)).includes("Watching the slice jobs.slice."), PATIENCE);
const watcherPid = () => asRoot(`systemctl show --value -p MainPID ${WATCHER}`);

// The steps of docs/watching.md. The guest is thrown away, so this home is a decoy too.
beforeAll(async () => {
  await startConsole();
  await asRoot(`id analyst || useradd --create-home analyst
    runuser -u analyst -- sh -c 'mkdir -p ~/.ssh ~/job; printf ${DECOY} >${KEY}; chmod 700 ~; cd ~/job; touch $(seq 20)'
    cp /opt/sandbox-audit/deploy/systemd/* /etc/systemd/system/
    install -D -m 0600 /dev/null /etc/sandbox-audit/watch-jobs.env
    printf '%s\\n' ${CONSOLE_VARIABLES.join(" ")} 'WATCH_OPTIONS=--label site=guest --audit-log ${LOGS}' >/etc/sandbox-audit/watch-jobs.env
    systemctl daemon-reload
    ${unit("earlier", `${HOME}/job`, "until [ -e go-earlier ]; do sleep 5; done; cat 1", "-E SANDBOX_AUDIT_LABELS=case=earlier" + tag)}
    systemctl restart --no-block ${WATCHER}`);
  await untilWatching();
}, LONG.timeout);
afterAll(() =>
  asRoot(`systemctl stop ${WATCHER} jobs.slice; rm -f /etc/sandbox-audit/watch-jobs.env ${HOME}/job/go-*`),
);

test("the service becomes ready, and takes up a unit that was there before it", LONG, async () => {
  expect(await asRoot(`systemd-analyze verify ${WATCHER} 2>&1`)).toBe("");
  await expect.poll(() => asRoot(`systemctl is-active ${WATCHER} || true`), PATIENCE).toBe("active");
  await expect.poll(() => journal(WATCHER), PATIENCE).toContain(`Watching earlier-${tag}.service`);
  await asRoot(`touch ${HOME}/job/go-earlier`);
  await finishedRuns(`case=earlier${tag}`, 1);
  expect(await eventsOf("earlier", `&target=${HOME}/job/1`)).toHaveLength(1);
});

test("twenty units started at once become twenty runs, each with its own events", LONG, async () => {
  const numbers = Array.from({ length: 20 }, (_, index) => index + 1);
  const labels = `-E SANDBOX_AUDIT_LABELS=case=twenty${tag},site=forged`;
  const starts = numbers.map(
    (n) => `${unit(`job${n}`, `${HOME}/job`, `exec cat ${n === 20 ? KEY : n}`, labels)} &`,
  );
  await asRoot(
    `${starts.join("\n")}\nsystemd-run --quiet --wait --uid analyst cat ${HOME}/job/1 ${KEY}; wait`,
  );
  const runs = await finishedRuns(`case=twenty${tag}`, 20);
  for (const n of numbers) {
    const run = runs.find(({ analysis_id }) => analysis_id === `job${n}-${tag}`);
    expect(run).toMatchObject({
      isolation: "sensors",
      outcome: n === 20 ? "stopped" : "completed",
      labels: { site: "guest", unit: `job${n}-${tag}.service` },
    });
  }
  const { events } = await api(
    `sandbox-audit/events?limit=1000&label=case=twenty${tag}&kind=fs_read&q=${HOME}`,
  );
  const reads = events.map(
    ({ analysis_id, path_or_addr, blocked }) => `${analysis_id} ${path_or_addr} ${blocked}`,
  );
  expect(reads.sort()).toEqual(
    numbers.map((n) => `job${n}-${tag} ${n === 20 ? `${KEY} true` : `${HOME}/job/${n} false`}`).sort(),
  );
  expect((await api(`reviews?analysis_id=job20-${tag}`)).reviews).toMatchObject([{ status: "open" }]);
  expect(await asRoot(`journalctl -o cat -u job20-${tag}`)).not.toContain(DECOY);
});

test(
  "a key that is newer than the watcher, and a program named like systemd's own, are still seen",
  LONG,
  async () => {
    const home = `${HOME}/job/home-${tag}`;
    await asRoot(`runuser -u analyst -- sh -c 'mkdir -p ${home}/.ssh; echo ${DECOY} >${home}/.ssh/id_rsa; cp /usr/bin/cat ${home}/systemd-executor'
    systemd-run --quiet --collect --slice=jobs --uid analyst -E HOME=${home} -E SANDBOX_AUDIT_ANALYSIS_ID=newer-${tag} \\
      ${home}/systemd-executor ${home}/.ssh/id_rsa`);
    await expect
      .poll(() => eventsOf("newer", "&severity=critical"), PATIENCE)
      .toMatchObject([{ path_or_addr: `${home}/.ssh/id_rsa`, count: 1 }]);
  },
);

test("a hook that a unit plants at once stops it", LONG, async () => {
  const folder = `${HOME}/repository-${tag}`;
  const plant = "cd .git/hooks; echo 'echo planted' >pre-push; chmod +x pre-push; sleep 900";
  await asRoot(`runuser -u analyst -- git init -q ${folder}; sleep 1; ${unit("planter", folder, plant)}`);
  await expect
    .poll(() => eventsOf("planter", "&severity=high"), PATIENCE)
    .toMatchObject([{ path_or_addr: `${folder}/.git/hooks/pre-push`, blocked: false }]);
  await expect.poll(() => asRoot(`systemctl is-active planter-${tag} || true`), PATIENCE).toBe("inactive");
});

test(
  "a service is known by its ExecStart, and may use the folders that systemd makes for it",
  LONG,
  async () => {
    const settings = [
      "DynamicUser=yes",
      "StateDirectory=own",
      "RuntimeDirectory=own",
      "ExecStartPre=/bin/true",
    ];
    const scripts = [1, 2].map((n) => `touch /var/lib/own/${n} /run/own/${n} /var/tmp/${n}; sleep 20`);
    for (const script of scripts)
      await asRoot(`systemd-run --quiet --wait --slice=jobs -E SANDBOX_AUDIT_LABELS=case=pre${tag} \\
      ${quote(...settings.map((setting) => `--property=${setting}`), "/bin/sh", "-ec", script)}`);
    const runs = await finishedRuns(`case=pre${tag}`, 2);
    expect(runs.map(({ command }) => command.at(-1)).sort()).toEqual(scripts);
    expect(runs[0].analysis_id).not.toBe(runs[1].analysis_id);
    const { events } = await api(`sandbox-audit/events?label=case=pre${tag}&kind=fs_write`);
    expect(events.map(({ allowed }) => allowed)).toEqual(Array(6).fill(true));
  },
);

test("each unit has an audit log of its own, even after a clean-up of their folder", LONG, async () => {
  await asRoot(`rm -r ${LOGS}`);
  await asRoot(unit("logged", `${HOME}/job`, "exec cat 7"));
  await expect
    .poll(() => journal(WATCHER), PATIENCE)
    .toContain(`logged-${tag}.service: Completed: isolation`);
  expect(await asRoot(`cat ${LOGS}/logged-${tag}.service.*.jsonl`)).toContain(`"${HOME}/job/7"`);
});

const FLOOD = `while :; do : <1; done`;
/** A login reads /etc/shadow, which the policy blocks, and the key is blocked too. */
const machineWorks = async () =>
  expect(
    await inGuest(
      "root",
      `timeout 60 sh -c 'cat /etc/shadow >/dev/null; systemd-run --quiet --wait true; cat ${KEY}'`,
    ),
  ).toMatchObject({
    status: 0,
    stdout: DECOY,
  });

test(
  "a stopped watcher and a stopped guard leave the machine working, and the run shows the gaps",
  LONG,
  async () => {
    await asRoot(
      unit(
        "stalled",
        `${HOME}/job`,
        `until [ -e go-stalled ]; do sleep 1; done; for i in $(seq 80000); do : <1; done; touch go-flooded; sleep 900`,
      ),
    );
    await expect.poll(() => journal(WATCHER), PATIENCE).toContain(`Watching stalled-${tag}.service`);
    const pid = await watcherPid();
    const guard = await asRoot(`pgrep --parent ${pid} --full guard.js`);
    try {
      await asRoot(`kill -STOP ${pid}; touch ${HOME}/job/go-stalled`);
      await machineWorks();
      await asRoot(`kill -STOP ${guard}`);
      await machineWorks();
      await asRootSlowly(`until [ -e ${HOME}/job/go-flooded ]; do sleep 2; done; sleep 11`);
    } finally {
      await asRoot(`kill -CONT ${pid}`);
    }
    await expect
      .poll(() => gapsOf("stalled"), PATIENCE)
      .toEqual(expect.arrayContaining(["events_dropped", "guard_lapsed", "watcher_stalled"]));
    await asRoot(`systemctl stop stalled-${tag}`);

    await asRoot(unit("later", `${HOME}/job`, `cat ${KEY}`, "--wait") + " || true");
    await expect
      .poll(() => eventsOf("later", "&severity=critical"), PATIENCE)
      .toMatchObject([{ blocked: true }]);
  },
);

test(
  "a killed watcher leaves the machine working and no helper behind, and its run is cut short",
  LONG,
  async () => {
    await asRoot(unit("killed", `${HOME}/job`, `${FLOOD} & sleep 20; kill $!; while sleep 1; do :; done`));
    const run = async () => (await api(`runs?analysis_id=killed-${tag}`)).runs.at(-1);
    await expect.poll(run, PATIENCE).toMatchObject({ status: "running" });
    const pid = await watcherPid();
    const helpers = (await asRoot(`pgrep --parent ${pid}`)).replaceAll("\n", ",");
    await asRoot(`kill -KILL ${pid}`);
    await machineWorks();
    await expect.poll(() => asRoot(`ps -o pid= -p ${helpers} || true`), PATIENCE).toBe("");
    expect(await asRoot(`systemctl is-active killed-${tag}`)).toBe("active");
    await expect.poll(run, PATIENCE).toMatchObject({ incomplete: true });
    // systemd starts another watcher, which takes the unit up again.
    await expect
      .poll(async () => (await api(`runs?analysis_id=killed-${tag}`)).runs.length, PATIENCE)
      .toBe(2);
    await expect.poll(run, PATIENCE).toMatchObject({ incomplete_reason: "cut_short" });
    const [later, earlier] = (await api(`runs?analysis_id=killed-${tag}`)).runs;
    expect(later.command).toEqual(earlier.command);
    await expect.poll(() => gapsOf("killed"), PATIENCE).toContain("joined_late");
  },
);
