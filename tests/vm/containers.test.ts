import { beforeAll, describe, expect, test } from "vitest";
import { expectUsualVerdicts, jobsFor, policyFor } from "../support/level-cases";
import { inGuest, makeGuestSandbox, quote, USERS, type User } from "./guest";

const [ADDRESS, PORT] = ["127.0.0.2", 8099];
const PATIENCE = { timeout: 120_000, interval: 2000 };
const LONG = { timeout: 1_200_000 };
const APPLETS = ["sh", "cat", "sleep", "wget", "grep", "setsid", "dd", "tail"];
/** Static, so the image has no libc, and with variables that would break a gate that obeyed them. */
const DOCKERFILE = `FROM scratch
COPY root /
ENV PATH=/bin GREETING=hello NODE_OPTIONS=--require=/nonexistent
USER 12345
ENTRYPOINT ["/nonexistent"]`;

beforeAll(async () => {
  const server = `python3 -S -m http.server --bind ${ADDRESS} --directory /var/tmp/site ${PORT}`;
  await inGuest(
    "root",
    `mkdir -p /var/tmp/site; printf hello >/var/tmp/site/index.html; echo ${ADDRESS} good.test bad.test >>/etc/hosts
     systemd-run --unit test-site ${server}; until busybox wget -qO- http://good.test:${PORT}/; do sleep 1; done`,
  );
});

/** A project with a Dockerfile. The engine keeps its images where the real HOME has them. */
async function makeProject(user: User, level = "container") {
  const box = await makeGuestSandbox({ user, level });
  const [context, inputs] = [`${box.root}/image`, `${box.root}/inputs`];
  await box.shell(`mkdir -p ${context}/root/bin ${inputs} ~/.local/share; cd ${context}; cp /usr/bin/busybox root/bin
    for name in ${APPLETS.join(" ")}; do ln -s busybox root/bin/$name; done; echo one >root/version
    mkdir -p root/.sandbox-audit/lib/tls; echo planted >root/.sandbox-audit/lib/tls/libc.so.6
    echo ${quote(DOCKERFILE)} >Dockerfile; for i in $(seq 200); do : >${inputs}/$i; done`);
  const under = user === "root" ? "" : "XDG_DATA_HOME=/home/ordinary/.local/share";
  const source = ["--dockerfile", `${context}/Dockerfile`];
  const shell = (script: string) => box.shell(`${under && `export ${under}`}\n${script}`);
  return {
    ...box,
    context,
    inputs,
    source,
    shell,
    run: (job: string, ...flags: string[]) => box.run(job, [...source, ...flags], under),
    containers: async () => (await shell("podman ps --all --quiet")).stdout,
    env: (command: string, ...rest: string[]) =>
      shell(`sandbox-audit env ${command} ${quote(...(command === "stop" ? [] : source), ...rest)}`),
  };
}

async function expectSameVerdicts(project, names: string[]) {
  const place = {
    inputs: project.inputs,
    key: project.key,
    fetch: "wget -qO-",
    port: PORT,
    address: ADDRESS,
  };
  const policy = `${project.root}/policy.yaml`;
  await project.shell(`echo ${quote(`version: 1\n${policyFor(place)}`)} >${policy}`);
  for (const name of names)
    expectUsualVerdicts(name, await project.run(jobsFor(place)[name], "--policy", policy), place);
}

describe.for(USERS)("a container (%s)", (user) => {
  let project: Awaited<ReturnType<typeof makeProject>>;
  beforeAll(async () => void (project = await makeProject(user)));

  test("is built once, needs no Node, and holds the job", LONG, async () => {
    const run = await project.run(
      `echo $GREETING; cat /version; echo kept >made; grep CapEff /proc/self/status; grep -c '^[^ ]* / [^ ]* ro,' /proc/mounts
       echo forged >/proc/1/fd/1 || echo refused; exit 7`,
    );
    expect(run, run.stderr).toMatchObject({
      status: 7,
      stdout: "hello\none\nCapEff:\t0000000000000000\n1\nrefused\n",
    });
    expect(run.stderr).toMatch(/Building localhost\/sandbox-audit\/image-.*COPY root/s);
    expect(run.result.image.digest).toMatch(/^sha256:[\da-f]{64}$/);
    expect(run.events[0].raw_detail.message).toContain(run.result.image.digest);
    expect(run.result.degradations).toEqual([]);
    expect((await project.shell("cat made; stat -c %U made")).stdout).toBe(`kept\n${user}\n`);
    expect(await project.containers()).toBe("");
  });

  test("gives landlock's verdicts", LONG, () =>
    expectSameVerdicts(project, ["brief reads, hosts and the decoy key", "fan-out"]),
  );

  test("keeps to its limits, and is gone after a timeout or its collector's death", LONG, async () => {
    const greedy = await project.run(
      "dd if=/dev/zero bs=1M count=600 | tail",
      "--memory",
      "64M",
      "--cpu",
      "90%",
      "--max-tasks",
      "20",
    );
    expect(greedy, greedy.stderr).toMatchObject({
      limitsReached: expect.arrayContaining(["memory"]),
      limitGaps: [],
    });
    expect(greedy.stderr).not.toContain("Building");
    expect((await project.run("setsid sleep 500 & sleep 500", "--timeout", "20s")).status).toBe(124);
    expect(await project.containers()).toBe("");

    const killed =
      await project.shell(`sandbox-audit run --offline ${quote(...project.source)} -- sh -c ': >begun; sleep 500' &
      until [ -e begun ]; do sleep 1; done; podman ps --quiet; kill -9 $!`);
    expect(killed.stdout).toMatch(/^[\da-f]+\n$/);
    await expect.poll(project.containers, PATIENCE).toBe("");
  });
});

test("gVisor as podman's runtime gives landlock's verdicts", LONG, async () => {
  await expectSameVerdicts(await makeProject("root", "gvisor"), ["brief reads, hosts and the decoy key"]);
});

test("a signal ends a build that hangs", LONG, async () => {
  const project = await makeProject("root");
  const ended =
    await project.shell(`printf 'FROM scratch\nCOPY root /\nRUN ["/bin/sleep", "900"]' >${project.context}/Dockerfile
    sandbox-audit run --offline ${quote(...project.source)} -- true 2>said &
    until grep -q 'STEP 3' said; do sleep 1; done; kill $!; wait $!`);
  expect(ended.status).toBe(143);
});

test("an image for another processor is refused with the reason", LONG, async () => {
  const project = await makeProject("root");
  const refused =
    await project.shell(`tar -C ${project.context}/root -c . | podman import --quiet --arch arm64 - localhost/foreign >/dev/null
    sandbox-audit run --offline --image localhost/foreign -- true`);
  expect(refused).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("cannot carry the gate: it is for linux/arm64"),
  });
});

test(
  "a kept container serves many commands, survives a failed build, and is swapped by a good one",
  LONG,
  async () => {
    const project = await makeProject("root");
    const status = async () => JSON.parse((await project.env("status", "--json")).stdout);
    const exec = (job: string) => project.env("exec", "--offline", "--", "sh", "-c", job);
    const build = `sandbox-audit env build ${quote(...project.source)}`;
    const both = await project.shell(`${build} & ${build}; wait`);
    expect(both.stderr.match(/Building/g), both.stderr).toHaveLength(1);

    expect((await exec("echo work >file; echo cache >~/cache")).status).toBe(0);
    const first = await status();
    expect(first).toMatchObject({ stale: false, containers: [expect.any(String)] });

    await project.shell(`cd ${project.context}; cp Dockerfile ../good; echo 'COPY missing /' >>Dockerfile`);
    expect((await project.env("build")).status).toBe(2);
    expect(await exec("cat /version")).toMatchObject({
      stdout: "one\n",
      stderr: expect.stringContaining("stale"),
    });
    expect(await status()).toEqual({ ...first, stale: true });

    await project.shell(`cd ${project.context}; cp ../good Dockerfile; echo two >root/version`);
    expect((await project.env("build")).stderr).toContain("Building");
    expect((await exec("cat /version file ~/cache")).stdout).toBe("two\nwork\ncache\n");
    const second = await status();
    expect(second).toMatchObject({ stale: false, containers: [expect.any(String)] });
    expect(second.containers).not.toEqual(first.containers);

    const other = await project.shell(
      `cp ${project.context}/Dockerfile Containerfile; sandbox-audit env exec --offline -- true`,
    );
    expect(other).toMatchObject({ status: 125, stderr: expect.stringContaining("image comes from") });

    const library = `const { ContainerEnvironment } = require("/opt/sandbox-audit");
    const environment = new ContainerEnvironment({ dockerfile: "${project.context}/Dockerfile", offline: true });
    environment.exec(["sleep", "500"], { timeoutMs: 15000 }).result.then(async ({ outcome }) => {
      console.log(outcome, (await environment.status()).containers.join()); await environment.stop() })`;
    expect((await project.shell(quote("node", "-e", library))).stdout).toBe(
      `timed_out ${second.containers}\n`,
    );
    expect(await project.containers()).toBe("");
  },
);
