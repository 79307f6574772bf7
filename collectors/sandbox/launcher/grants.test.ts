import { expect, test } from "vitest";
import { planGrants } from "./grants";

const TREE = { "/": ["usr", "home", "dev", "bin@"], "/home": ["u"], "/home/u": [".ssh", "job", "keys@"] };
const list = (folder) =>
  TREE[folder].map((entry) => {
    const name = entry.replace("@", "");
    return {
      name,
      path: `${folder === "/" ? "" : folder}/${name}`,
      type: entry === name ? "folder" : "link",
    };
  });

test("a readable root is granted around what is blocked, never through a link, and without devices", () => {
  const boundary = {
    readable: ["/"],
    writable: ["/home/u/job", "/home/u/.ssh/sub", "/etc/app"],
    unreadable: ["/home/u/.ssh"],
    readOnly: ["/etc"],
  };
  expect(planGrants(boundary, list).map(({ access, path }) => `${access} ${path}`)).toEqual([
    "list /",
    "read /usr",
    "list /home",
    "list /home/u",
    "read /home/u/job",
    "read /etc/app",
    "write /home/u/job",
  ]);
});
