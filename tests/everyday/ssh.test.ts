import { beforeAll, expect, test } from "vitest";
import { makeLivedIn } from "../support/lived-in";
import { assertOnlyLoopback } from "../support/namespace";
import { aboveLow, LEVELS, makeSandbox } from "../support/sandbox";

beforeAll(assertOnlyLoopback);

test.for(LEVELS)(
  "ssh is told that it may not connect, and a copy named ssh is not ssh (%s)",
  async (level) => {
    const box = makeSandbox({ level });
    const { app: cwd } = await makeLivedIn(box);
    const fetch = await box.run("git fetch git@code.test:app.git", { cwd });
    expect(fetch.result.outcome).toBe("completed");
    expect(aboveLow(fetch).filter(({ kind }) => kind === "fs_read")).toEqual([]);
    expect(fetch.stderr).toContain("ssh may not connect from this job");

    const copy = await box.run("cp /usr/bin/cat ssh; ./ssh ~/.ssh/id_ed25519", { cwd });
    expect(copy.result.cause.event).toMatchObject({ path_or_addr: box.key, severity: "critical" });
  },
);
