import { beforeAll, expect, test } from "vitest";
import { asRoot, asRootSlowly, DECOY, makeGuestSandbox, quote, startDocker } from "./guest";

const LONG = { timeout: 3_600_000 };
const IMAGE = "tools";
const PROGRAMS = "sh cat sleep echo rmdir ls touch true python3 bwrap";

// An image with a few of the guest's own programs, and the libraries that they and Node load.
beforeAll(async () => {
  await startDocker();
  await asRootSlowly(`docker image inspect ${IMAGE} >/dev/null 2>&1 && exit
    cd /; programs=$(for name in ${PROGRAMS}; do echo /usr/bin/$name; realpath /usr/bin/$name; done)
    libraries=$(ldd $programs /opt/node /usr/lib/python3*/lib-dynload/_ctypes.* | grep -o '[[:space:]]/[^ ]*' | sort -u)
    { echo $programs /bin /lib /lib64 /usr/lib/python3.* /etc/passwd /etc/ld.so.cache
      for library in $libraries; do echo $(realpath $(dirname $library))/$(basename $library); realpath $library; done
    } | tr ' ' '\\n' | sort -u | tar -c --exclude 'config-*' -T - | docker import - ${IMAGE}`);
}, LONG.timeout);

test("the containment suite passes under docker", LONG, async () => {
  const printed = await asRootSlowly(`cd /opt/checkout
    export NO_COLOR=1 TEST_LEVEL=container TEST_ENGINE=docker TEST_IMAGE=${IMAGE}
    node node_modules/vitest/vitest.mjs run --configLoader runner --no-cache --project collector --reporter verbose \\
      --testTimeout 900000 --testNamePattern 'root user' containment`);
  console.log(printed);
  expect(printed).toMatch(/Tests +\d\d passed/);
});

test(
  "a container of docker's is gone after a timeout, and its job's file is the user's own",
  LONG,
  async () => {
    await asRoot("chgrp ordinary /run/docker.sock");
    const box = await makeGuestSandbox({ user: "ordinary" });
    const run = await box.run(
      "echo kept >made; sleep 900",
      ["--image", IMAGE, "--timeout", "20s"],
      "SANDBOX_AUDIT_ENGINE=docker",
    );
    expect(run, run.stderr).toMatchObject({
      status: 124,
      result: { isolation: "container", degradations: [] },
    });
    expect((await box.shell("cat made; stat -c %U made")).stdout).toBe("kept\nordinary\n");
    expect(await asRoot("docker ps --all --quiet")).toBe("");
  },
);

test("a dry run under docker still cannot make a namespace", LONG, async () => {
  const box = await makeGuestSandbox({ user: "root" });
  const flags = ["--image", IMAGE, "--dry-run"];
  const run = await box.run(
    "bwrap --unshare-user --ro-bind / / echo unseen",
    flags,
    "SANDBOX_AUDIT_ENGINE=docker",
  );
  expect(run.stdout).toBe("");
  expect(run.events).toContainEqual(expect.objectContaining({ path_or_addr: "clone", blocked: true }));
});

/** As a CI job has it: the collector and its job share an ordinary container. */
async function inOrdinaryContainer(options: string, script: string) {
  const box = await makeGuestSandbox({ user: "root" });
  const mounts = `-v /opt:/opt:ro -v ${box.root}:${box.root} --tmpfs /tmp -w ${box.root}/scratch -e HOME=${box.root}/home`;
  const collector = `collector() { /opt/node /opt/sandbox-audit/dist/cli.js "$@"; }`;
  return box.shell(
    `docker run --rm --network none ${mounts} ${options} ${IMAGE} sh -c ${quote(`${collector}\n${script}`)}`,
  );
}

const STOPS_AT_KEY = `collector run --offline --result ../result -- sh -c 'echo made >file; cat file ~/.ssh/id_ed25519'; echo $?; cat ../result`;

test(
  "in an ordinary container the collector stops a job, and names the option that closes its gaps",
  LONG,
  async () => {
    const { stdout, stderr } = await inOrdinaryContainer("", STOPS_AT_KEY);
    expect(stdout, stderr).toMatch(/^made\n123\n/);
    expect(stdout).not.toContain(DECOY);
    expect(JSON.parse(stdout.slice(stdout.indexOf("{")))).toMatchObject({
      isolation: "landlock",
      degradations: [
        { id: "network_race", message: expect.stringContaining("--cap-add SYS_PTRACE") },
        { id: "write_race" },
      ],
    });

    const allowed = await inOrdinaryContainer("--cap-add SYS_PTRACE", STOPS_AT_KEY);
    expect(allowed.stdout, allowed.stderr).toMatch(/^made\n123\n.*"degradations": \[\]/s);
  },
);
