import { vi } from "vitest";
import { ADMIN_TOKEN, apiAt, asRoot } from "./guest";

/** Compiling the tracing program takes minutes on an emulated processor. */
export const PATIENCE = { timeout: 600_000, interval: 10_000 };
export const LONG = { timeout: 1_800_000 };

const CONSOLE_URL = "http://127.0.0.1:3200";
export const CONSOLE_VARIABLES = [`SANDBOX_AUDIT_URL=${CONSOLE_URL}`, `SANDBOX_AUDIT_TOKEN=${ADMIN_TOKEN}`];

export const api = apiAt(`${CONSOLE_URL}/api/senate/`);

export const journal = (unit: string) =>
  asRoot(`journalctl -o cat _SYSTEMD_INVOCATION_ID=$(systemctl show --value -p InvocationID ${unit})`);

export async function startConsole() {
  await asRoot(`systemctl is-active --quiet sensing-console && exit
    rm -rf /var/tmp/sensing-console; cp -r /opt/empty-console /var/tmp/sensing-console
    systemd-run --unit sensing-console --collect -E SANDBOX_AUDIT_HOME=/var/tmp/sensing-console \\
      -E SANDBOX_AUDIT_ADMIN_TOKEN=${ADMIN_TOKEN} sandbox-audit serve --port 3200`);
  await vi.waitUntil(async () => (await journal("sensing-console")).includes("ready at"), PATIENCE);
}

/** The attempts that the matching events stand for. */
export const countOf = (events: any[], matches: (event: any) => boolean) =>
  events.filter(matches).reduce((sum, { count }) => sum + count, 0);
