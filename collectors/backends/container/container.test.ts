import { chmodSync, mkdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseIsolation } from "@/collectors/cli/isolation-flags";
import { planMounts } from "@/collectors/sandbox/isolation/mounts";
import { exceptionGrants } from "@/collectors/sandbox/protection/exception-grants";
import { plainContext } from "@/lib/policy/context";
import { fileZones } from "@/lib/policy/file-zones";
import { resolvePolicy } from "@/lib/policy/resolve";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { currentImageName } from "./images";
import { mountsInImage } from "./mounts";

function folderWith(files: Record<string, string>, root = temporaryFolder()) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

test("an image's name follows the Dockerfile and its context, and nothing else", async () => {
  const files = {
    Dockerfile: "FROM scratch\n",
    "src/a": "1",
    ".dockerignore": "logs\n!logs/kept\n",
    "logs/x": "",
  };
  const [project, namesake] = [1, 2].map(() => folderWith(files, join(temporaryFolder(), "My Project")));
  const nameOf = (folder = project) => currentImageName({ dockerfile: join(folder, "Dockerfile") });
  const first = await nameOf();
  expect(first).toMatch(/^localhost\/sandbox-audit\/my-project-[\da-f]{12}:[\da-f]{16}$/);
  expect(await nameOf(namesake)).not.toBe(first);
  utimesSync(join(project, "src/a"), 1, 1);
  folderWith({ "logs/x": "ignored" }, project);
  expect(await nameOf()).toBe(first);

  const names = new Set([first]);
  const changes = [
    () => folderWith({ Dockerfile: "FROM other\n" }, project),
    () => folderWith({ "src/a": "2" }, project),
    () => folderWith({ "logs/kept": "" }, project),
    () => chmodSync(join(project, "src/a"), 0o755),
    () => symlinkSync("/nonexistent", join(project, "link")),
  ];
  for (const change of changes) names.add((change(), await nameOf()));
  expect(names.size).toBe(changes.length + 1);
});

test("an image gets scratch and the data that the policy names, and none of the host's system", () => {
  const root = folderWith({
    "job/.git/config": "",
    "data/in": "",
    "data/secret/key": "",
    "out/a": "",
    "home/.ssh/key": "",
  });
  const policy = resolvePolicy({
    version: 1,
    fs_reads: { allowed_prefixes: ["/usr/share", `${root}/data`], blocked_prefixes: [`${root}/data/secret`] },
    fs_writes: { allowed_prefixes: ["/tmp", `${root}/out`, `${root}/missing`] },
  });
  const zones = fileZones(policy, plainContext(`${root}/home`, `${root}/job`));
  const request = {
    machine: { landlockAbi: 0 },
    zones,
    exceptions: exceptionGrants(zones),
    protectedPaths: [`${root}/job/.git/config`],
    brokered: [],
    named: [],
    root: `${root}/own`,
  };
  const mounts = mountsInImage(planMounts(request, []), request).mounts.filter(
    ({ target }) => target !== process.cwd(),
  );
  expect(
    mounts
      .map(
        ({ source, target, writable }) =>
          `${target.replace(root, "")} ${source ? (writable ? "rw" : "ro") : "mask"}`,
      )
      .sort(),
  ).toEqual([
    "/data ro",
    "/data/secret mask",
    "/job rw",
    "/job/.git/config ro",
    "/out rw",
    "/tmp rw",
    "/var/tmp rw",
  ]);
});

test.each([
  [{ isolation: "container" }, /needs --image NAME or --dockerfile/],
  [{ isolation: "bwrap", image: "a" }, /needs --isolation container or gvisor/],
  [{ image: "a", dockerfile: "b" }, /cannot be used together/],
  [{ image: "--privileged" }, /takes an image's name/],
  [{ dockerfile: "/nonexistent" }, /does not exist/],
])("%j is refused", (flags, cause) => expect(() => parseIsolation(flags)).toThrow(cause));
