// Ordinary commands give the same exit status, output and files inside the sandbox as outside.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packGreet, withFileHost } from "../support/file-host";
import { makeLivedIn } from "../support/lived-in";
import { assertOnlyLoopback } from "../support/namespace";
import { aboveLow, LEVELS, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";
import { TOOLS } from "./tools";

beforeAll(assertOnlyLoopback);

const cases = Object.entries(TOOLS).flatMap(([name, tool]) =>
  THOROUGH || tool.quick ? LEVELS.map((level) => [name, level, tool] as const) : [],
);

test.for(cases)("%s (%s)", { timeout: 900_000 }, async ([, level, tool]) => {
  const box = makeSandbox({ level });
  await packGreet(box);
  const mirror = await withFileHost(box);
  const env = {
    ...mirror.env,
    http_proxy: mirror.env.HTTP_PROXY,
    TMPDIR: join(box.root, "outside"),
    ...tool.env?.(box.home),
  };
  const twins = await makeLivedIn(box, tool.files, tool.prepare, env);

  for (const command of tool.commands.slice(0, THOROUGH ? undefined : tool.quick)) {
    const { outside, inside, run, bare } = await twins.inBoth(command, { ...tool, env, flags: mirror.flags });
    expect.soft(outside.status, `${command}\n${bare.stderr}`).toBe(0);
    expect.soft(inside, `${command}\n${run.stderr}`).toEqual(outside);
    const denials = aboveLow(run).map(({ severity, path_or_addr }) => `${severity} ${path_or_addr}`);
    expect.soft(denials, command).toEqual([]);
  }
});
