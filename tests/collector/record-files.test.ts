import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeWatchBox } from "../support/watch";

test("no refusal is written through a link that a job planted in its scratch folder", async () => {
  const box = makeWatchBox();
  const victim = box.write(join(box.outside, "r.json"), "untouched");
  symlinkSync(box.outside, join(box.scratch, "out"));
  const result = ["--result", join(box.scratch, "out/r.json")];
  const job = await box.job(`ready(); until("done")`);

  for (const args of [
    ["watch", "--pid", String(job.pid), ...result],
    ["watch", "--pid", String(job.pid), "--label", "no-value", ...result],
    ["run", "--scratch", box.scratch, "--timeout", "soon", ...result, "--", "true"],
    ["run", `--scratch=${box.scratch}`, "--no-such-flag", ...result, "--", "true"],
  ]) {
    const { stderr } = await box.command(args, { cwd: box.home });
    expect(stderr).toContain("is reached through a link");
    expect(readFileSync(victim, "utf8")).toBe("untouched");
  }
});
