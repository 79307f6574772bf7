import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { UserError } from "@/lib/node/system/errors";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { configuredDataFolders, readConsoleConfig } from "./config";

const USER = { url: "http://user.test/", token: "user-token", data_dir: "/data/user" };
const SYSTEM = { url: "https://system.test", token: "system-token", data_dir: "/data/system" };

function machine(user?, system?, variables = {}) {
  const home = temporaryFolder();
  for (const [folder, content] of Object.entries({ config: user, system })) {
    mkdirSync(join(home, folder));
    if (content)
      writeFileSync(
        join(home, folder, "config.json"),
        typeof content === "string" ? content : JSON.stringify(content),
      );
  }
  return [{ HOME: home, SANDBOX_AUDIT_HOME: home, ...variables }, join(home, "system")] as const;
}

test("the environment comes first, then the user's file, then the system's", () => {
  const variables = { SANDBOX_AUDIT_URL: "http://env.test/audit/", SANDBOX_AUDIT_TOKEN: "env-token\n" };
  expect(readConsoleConfig(...machine(USER, SYSTEM, variables))).toEqual({
    url: "http://env.test/audit",
    token: "env-token",
  });
  expect(readConsoleConfig(...machine(USER, SYSTEM))).toEqual({
    url: "http://user.test",
    token: "user-token",
    dataDir: "/data/user",
  });
  expect(readConsoleConfig(...machine(undefined, SYSTEM))?.token).toBe("system-token");
  expect(readConsoleConfig(...machine())).toBeUndefined();
});

test("the spool's cap comes from the environment or a file, wherever the console's URL came from", () => {
  const remote = { SANDBOX_AUDIT_URL: "http://env.test", SANDBOX_AUDIT_TOKEN: "token" };
  const capOf = (spool_max, variables = {}) =>
    readConsoleConfig(...machine(USER, { spool_max }, { ...remote, ...variables }))?.spoolMaxBytes;
  expect(capOf("1.5 GiB")).toBe(1.5 * 2 ** 30);
  expect(capOf(2_000_000)).toBe(2_000_000);
  expect(capOf("1G", { SANDBOX_AUDIT_SPOOL_MAX: "64m" })).toBe(64 * 2 ** 20);
  for (const wrong of ["lots", 500, "-1G", 0, true, ["1G"]]) {
    expect(() => capOf(wrong)).toThrow(/"spool_max" in .* must be a size of 1M or more/);
  }
});

test("a stored token goes only to the URL that it was stored with", () => {
  const withUrl = (url) => () => readConsoleConfig(...machine(USER, SYSTEM, { SANDBOX_AUDIT_URL: url }));
  expect(withUrl("https://SYSTEM.test:443/")()?.token).toBe("system-token");
  expect(withUrl("http://system.test")).toThrow("No token is stored for http://system.test");
});

test.each([
  ['{"token": "hunter2",}', "is not valid JSON"],
  ["[]", "must hold a JSON object"],
  [{ token: "hunter2" }, '"url" in'],
  [{ url: "localhost:3000", token: "hunter2" }, "starts with http://"],
  [{ url: "http://u:hunter2@a.test", token: "t" }, "no user name"],
  [{ url: "http://a.test", token: "hunter2\r\nx: y" }, "no spaces"],
])("%j is refused without showing the secret", (content, cause) => {
  const read = () => readConsoleConfig(...machine(content));
  expect(read).toThrow(UserError);
  expect(read).toThrow(cause);
  expect(read).toThrow(/^(?![^]*hunter2).*config\.json/);
});

test("data folders come from every file that can be read", () => {
  expect(configuredDataFolders(...machine(USER, SYSTEM))).toEqual(["/data/user", "/data/system"]);
  expect(configuredDataFolders(...machine("{", SYSTEM))).toEqual(["/data/system"]);
});
