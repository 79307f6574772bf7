import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { expectUsable, test } from "./support/fixtures";
import { DECOY_TEXT } from "./support/product";
import { button, readyForVerdict, region } from "./support/reviews";

const ANALYSIS = "deploys";
const KEY = "~/.ssh/id_ed25519";
const SENTENCE = `Runs of ${ANALYSIS} under default may read ${KEY}, until 2999-01-02`;

test("a false positive gets an exception, and the same job passes until it is revoked", async ({
  product,
  signedInAs,
}) => {
  const sibling = join(product.home, ".ssh", "id_sibling");
  writeFileSync(sibling, "sibling-decoy");
  const job = (path: string) => product.run(ANALYSIS, 'cat "$1"', path);
  const latestTask = async () => (await product.api(`reviews?analysis_id=${ANALYSIS}`)).reviews[0];
  const releaseLatest = async () =>
    product.api(`reviews/${(await latestTask()).id}/verdict`, { verdict: "benign" });
  expect(await job(product.decoyKey)).toMatchObject({ status: 123, stdout: "" });

  const reviewer = await signedInAs("reviewer", "Test Reviewer");
  const taskUrl = `${product.url}/senate/reviews/${(await latestTask()).id}`;
  await reviewer.goto(taskUrl);
  await expect(region(reviewer, "Decision")).toContainText("If released, a rerun would be stopped again.");
  await readyForVerdict(reviewer);
  await reviewer.keyboard.press("f");
  const warning = region(reviewer, "Reruns of what you released");
  await expect(warning).toContainText(`${ANALYSIS} needs to read ${KEY}.`);

  await reviewer.keyboard.press("e");
  const dialog = reviewer.getByRole("dialog");
  const target = dialog.getByLabel("Allow reading");
  await expect(target).toHaveValue(KEY);
  await expect(dialog.getByLabel("This analysis")).toBeChecked();
  await dialog.getByLabel("Reason").fill("It deploys with this key");
  await dialog.getByLabel("Expires").fill("2999-01-02T12:00");
  await target.fill("~");
  await target.press("Enter");
  await expect(dialog.getByRole("alert")).toContainText("takes in a whole home");
  await target.fill("~/.ssh");
  await expect(dialog).toContainText("Broader than the job needed");
  await expectUsable(reviewer);
  await target.fill(KEY);
  await expect(dialog).not.toContainText("Broader");
  await target.press("Enter");
  await expect(warning).toContainText("An exception is waiting for an admin");

  const admin = await signedInAs("admin", "Second Admin");
  await admin.goto(`${product.url}/senate/runs`);
  await admin.getByRole("link", { name: "1 exception waiting" }).click();
  const waiting = region(admin, "Waiting for an admin");
  await expect(waiting).toContainText("Opens something rated critical");
  await expectUsable(admin);
  await waiting.getByRole("link", { name: SENTENCE }).click();
  await expect(admin.getByRole("list", { name: "Would have been spared" })).toContainText(ANALYSIS);
  await expect(region(admin, "Decision")).toContainText(/Test Reviewer.*It deploys with this key/);
  await expectUsable(admin);
  await button(admin, "Approve").click();
  await expect(button(admin, "Revoke")).toBeVisible();
  await expect(admin.getByRole("link", { name: "exception waiting" })).toHaveCount(0);

  expect(await job(product.decoyKey)).toMatchObject({ status: 0, stdout: DECOY_TEXT });
  expect(await job(sibling)).toMatchObject({ status: 123, stdout: "" });
  await releaseLatest();

  await button(admin, "Revoke").click();
  await expect(region(admin, "Decision")).toContainText("Runs that have already started keep it");
  expect(await job(product.decoyKey)).toMatchObject({ status: 123, stdout: "" });
  expect(await latestTask()).toMatchObject({ status: "open", cause: { path_or_addr: product.decoyKey } });
  // The console is shared, and other tests step through its queue.
  await releaseLatest();

  await reviewer.goto(taskUrl);
  await expect(region(reviewer, "History")).toContainText(
    /Test Reviewer proposed an exception to read.*Second Admin approved.*Second Admin revoked/,
  );
  await expect(region(reviewer, "Rerun")).toContainText("A rerun would be stopped again.");
  await expectUsable(reviewer);
});
