import { expect, test } from "vitest";
import { foldersFrom, givenFolders } from "./watched-context";

const givenBy = (variable: string, isUnit = true) =>
  givenFolders(foldersFrom({ environment: [variable, "TMPDIR=/nonexistent"] }), isUnit);

test.for([
  ["STATE_DIRECTORY=/var/lib/unit-a:/var/lib/unit-b", [], ["/var/lib/unit-a", "/var/lib/unit-b"]],
  ["CREDENTIALS_DIRECTORY=/run/credentials/a.service", ["/run/credentials/a.service"], []],
  ["STATE_DIRECTORY=/:/usr:/home/other:/var/lib:/var/lib/:/var/lib/../../srv:/run/a:relative", [], []],
  ["CREDENTIALS_DIRECTORY=/run/credentials", [], []],
] as const)("a unit with %s is given %j and %j", ([variable, read, write]) => {
  expect(givenBy(variable)).toEqual({ read, write });
});

test("a process is not given its scheduler's folders", () => {
  expect(givenBy("CREDENTIALS_DIRECTORY=/run/credentials/cron.service", false)).toEqual({
    read: [],
    write: [],
  });
});
