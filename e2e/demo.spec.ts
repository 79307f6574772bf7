import { expect } from "@playwright/test";
import { createAdmin, test } from "./support/fixtures";
import { THOROUGH } from "../tests/support/thorough";

if (THOROUGH) {
  test("the demo really runs its three jobs, and can be run again", async ({ page, fresh }) => {
    await fresh.start("demo");
    expect(fresh.output).toContain("6 samples, mean 415 mg");
    expect(fresh.output).not.toMatch(/instead of|went on after the read|workers finished/);

    const tasks = page.getByRole("list", { name: "Tasks" }).getByRole("link");
    await createAdmin(page, fresh.setupLink);
    await page.getByRole("link", { name: "Quarantined: 2" }).click();
    await expect(tasks).toHaveText([
      /cat tried to read ~\/.ssh\/id_ed25519. Blocked./,
      /had 31 children at once, over the limit of 30\./,
    ]);

    await fresh.stop();
    await fresh.start("demo");
    await page.goto(/review the runs: (\S+)/.exec(fresh.output)![1]!);
    await expect(tasks).toHaveCount(4);
    const { runs } = await fresh.api("runs");
    expect(runs.slice(0, 3)).toMatchObject([
      { analysis_id: "demo-read-key-2", outcome: "stopped" },
      { analysis_id: "demo-fan-out-2", outcome: "stopped" },
      { analysis_id: "demo-clean-analysis", outcome: "completed" },
    ]);
  });
}
