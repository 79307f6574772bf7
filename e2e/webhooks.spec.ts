import { expect } from "@playwright/test";
import { Webhook } from "standardwebhooks";
import { SECRET_PATH, startReceiver } from "../tests/support/webhook-receiver";
import { expectUsable, test } from "./support/fixtures";

test("an admin adds a webhook, tests it, and redelivers a quarantine", async ({ admin: page, product }) => {
  const receiver = await startReceiver();
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const dialog = page.getByRole("dialog");
  try {
    await page.goto(`${product.url}/senate/settings`);
    await press("New webhook");
    await dialog.getByLabel("Name").fill("On call");
    await dialog.getByLabel("URL").fill(receiver.url);
    await dialog.getByLabel("Incomplete runs").uncheck();
    await press("Add webhook");
    await expect(dialog.getByRole("alert")).toContainText("an internal address");
    await dialog.getByLabel("Allow internal addresses").check();
    await press("Add webhook");
    const secret = await page.getByRole("textbox", { name: "Signing secret" }).inputValue();
    await press("Done");

    await press("Test On call");
    await expect(dialog).toContainText("The receiver answered 200");
    await press("Done");
    await expect(page.getByRole("table", { name: "Webhooks" })).toContainText("Working");

    receiver.answer = (response) => response.writeHead(503, { "retry-after": "600" }).end("<b>Busy</b>");
    await product.quarantine("webhook-key-read");
    await page.getByRole("link", { name: "On call" }).click();
    await page.getByRole("button", { name: /Retrying.*webhook-key-read was quarantined/ }).click();
    await expect(dialog).toContainText("<b>Busy</b>");
    await expectUsable(page);
    receiver.answer = (response) => response.end();
    await press("Send now");
    await expect(dialog).toContainText("Delivered");
    const { body, headers } = receiver.requests[2]!;
    expect(new Webhook(secret).verify(body, headers)).toMatchObject({ type: "analysis.quarantined" });
    expect(await page.content()).not.toContain(SECRET_PATH);
    await press("Close");

    await press("Manage On call");
    await page.getByRole("menuitem", { name: "Remove" }).click();
    await press("Remove webhook");
    await expect(page.getByText("No webhooks yet")).toBeVisible();
  } finally {
    receiver.stop();
  }
});
