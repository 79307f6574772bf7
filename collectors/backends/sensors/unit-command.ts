import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** The unit is not judged until the answer comes. */
const TIMEOUT_MS = 5000;

/** One of a service's commands, as D-Bus gives it. More fields follow. */
type ExecCommand = [program: string, argv: string[]];

/** D-Bus allows only letters and digits in a name, and no digit first. */
const objectOf = (unit: string): string =>
  `/org/freedesktop/systemd1/unit/${unit.replace(/^\d|[^a-z\d]/gi, (each) => `_${each.charCodeAt(0).toString(16)}`)}`;

/**
 * The `ExecStart` of a service that runs other commands first. Its first program, such as a `mkdir`, would give
 * unrelated services one analysis id.
 * Undefined for any other unit, and for one that systemd has already forgotten.
 */
export async function declaredCommand(unit: string): Promise<string[] | undefined> {
  if (!unit.endsWith(".service")) return undefined;
  const service = ["org.freedesktop.systemd1", objectOf(unit), "org.freedesktop.systemd1.Service"];
  // systemctl would join the arguments with spaces.
  const args = ["--json=short", "get-property", ...service, "ExecStart", "ExecCondition", "ExecStartPre"];
  const { stdout } = await promisify(execFile)("busctl", args, { timeout: TIMEOUT_MS });
  const lines = stdout.trim().split("\n");
  const [main = [], ...earlier] = lines.map((line) => (JSON.parse(line) as { data: ExecCommand[] }).data);
  return earlier.flat().length > 0 ? main[0]?.[1] : undefined;
}
