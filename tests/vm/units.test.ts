import { afterAll, beforeAll, expect, test } from "vitest";
import { ADMIN_TOKEN, apiAt, asRoot, inGuest, quote } from "./guest";

const CONSOLE_URL = "http://127.0.0.1:3100";
const CONSOLE = "sandbox-audit.service";
const FLUSH = "sandbox-audit-flush@ordinary";
const PATIENCE = { timeout: 280_000, interval: 3000 };

const property = (unit: string, name: string) => asRoot(`systemctl show --value -p ${name} ${unit}`);
const journal = (unit: string) => asRoot(`journalctl -o cat -u ${unit}`);

const api = apiAt(CONSOLE_URL);

async function startConsole() {
  await asRoot(`systemctl enable --now ${CONSOLE}`);
  const started = `journalctl -o cat _SYSTEMD_INVOCATION_ID=${await property(CONSOLE, "InvocationID")}`;
  await expect.poll(() => asRoot(started), PATIENCE).toContain(`ready at ${CONSOLE_URL}`);
}

// The steps of docs/deployment.md, with an empty database put in place beforehand.
beforeAll(() =>
  asRoot(`
    useradd --system --home-dir /var/lib/sandbox-audit --shell /usr/sbin/nologin sandbox-audit
    cp /opt/sandbox-audit/deploy/systemd/* /etc/systemd/system/
    install -D -m 0600 /dev/null /etc/sandbox-audit/console.env
    printf '%s\\n' 'SERVE_OPTIONS=--port 3100' SANDBOX_AUDIT_ADMIN_TOKEN=${ADMIN_TOKEN} >/etc/sandbox-audit/console.env
    cp -r /opt/empty-console /var/lib/sandbox-audit
    systemctl daemon-reload`),
);
afterAll(() => asRoot(`systemctl disable --now ${CONSOLE} ${FLUSH}.timer; rm -r /etc/sandbox-audit`));

test("systemd finds no fault in the units, and rates them as little exposed", async () => {
  expect(await asRoot(`systemd-analyze verify ${CONSOLE} ${FLUSH}.service ${FLUSH}.timer 2>&1`)).toBe("");
  for (const unit of [CONSOLE, `${FLUSH}.service`]) {
    const rating = await asRoot(`systemd-analyze security ${unit} | tail -n 1`);
    expect(Number(/: (\d+\.\d)/.exec(rating)?.[1]), rating).toBeLessThan(2.5);
  }
});

test(
  "the timer delivers a run that was stopped while the console was down",
  { timeout: 900_000 },
  async () => {
    await startConsole();
    const { token } = await api("/api/senate/tokens", { name: "guest", role: "collector" });
    await asRoot(`systemctl stop ${CONSOLE}`);
    expect(await property(CONSOLE, "Result"), await journal(CONSOLE)).toBe("success");

    // The guest is thrown away, so this home is a decoy too. The background sender would leave the timer nothing to do.
    const run = await inGuest(
      "ordinary",
      `mkdir -p ~/.ssh ~/job ~/.config/sandbox-audit; cd ~/job; echo decoy >~/.ssh/id_ed25519
    echo ${quote(JSON.stringify({ url: CONSOLE_URL, token }))} >~/.config/sandbox-audit/config.json
    SANDBOX_AUDIT_SENDER=off sandbox-audit run --analysis-id while-down -- cat ~/.ssh/id_ed25519`,
    );
    expect(run, run.stderr).toMatchObject({ status: 123, stdout: "" });

    await startConsole();
    expect((await api("/api/senate/reviews")).reviews).toEqual([]);
    await asRoot(`systemctl enable --now ${FLUSH}.timer`);
    await expect.poll(() => journal(`${FLUSH}.service`), PATIENCE).toMatch(/Delivered \d+ events? of 1 run/);
    expect((await api("/api/senate/reviews")).reviews).toMatchObject([
      { analysis_id: "while-down", status: "open" },
    ]);
    await expect.poll(() => property(`${FLUSH}.service`, "ActiveState"), PATIENCE).toBe("inactive");
    expect(await property(`${FLUSH}.timer`, "SubState")).toBe("waiting");
  },
);
