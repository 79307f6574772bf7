import type { AuditEvent } from "@/lib/events/types";
import { PROTECTED_RULE } from "@/lib/policy/engine/file-rules";
import { visible } from "@/lib/text/visible";

/** Where systemd takes requests to start a process: its own socket, or the bus. */
const SERVICE_MANAGER =
  /^unix:(\/var)?\/run\/(dbus\/system_bus_socket|(user\/\d+\/)?(systemd\/private|bus))$/;

/** The `op` of the event for a client that would not talk to the proxy in its server's place. */
export const CERTIFICATE_REFUSED = "certificate_refused";

/** A one-line fix for a denial that commonly breaks a well-meant job. */
export function hintFor({
  kind,
  path_or_addr,
  rule,
  severity,
  blocked,
  raw_detail,
}: AuditEvent): string | undefined {
  if (kind === "syscall" && /ptrace|unshare|clone|mount/.test(path_or_addr)) return raw_detail?.message;
  if (
    kind === "net_connect" &&
    SERVICE_MANAGER.test(path_or_addr) &&
    raw_detail?.program?.endsWith("/systemd-run")
  ) {
    return "What systemd-run starts is outside the sandbox, and unseen. Put it first (systemd-run ... sandbox-audit run -- COMMAND), or use --memory, --cpu and --max-tasks.";
  }
  if (/^(net_connect|dns_query)$/.test(kind) && raw_detail?.program?.endsWith("/ssh") && severity !== "low")
    return "ssh may not connect from this job, and has none of your keys. Use the remote's https:// URL, or run that command yourself.";
  if (severity === "info" || severity === "low") return undefined;
  const isSeenFromOutside = raw_detail?.sensed ?? raw_detail?.sampled;
  if (
    !isSeenFromOutside &&
    rule === "fs_writes.allowed_prefixes" &&
    /^(\/var)?\/tmp\/[^/]+$/.test(path_or_addr)
  )
    return "The job has no /tmp of its own under landlock, nor when a single file below /tmp is writable. It can write to $TMPDIR, and --write /tmp shares the host's.";
  if (rule === PROTECTED_RULE && isSeenFromOutside && !blocked)
    return visible(
      `The write to ${path_or_addr} could not be refused. Check that file before your own tools obey it.`,
    );
  if (rule === PROTECTED_RULE && !raw_detail?.detected) {
    const reason = raw_detail?.reason ?? "your own tools would obey it outside the sandbox";
    return visible(
      `${path_or_addr} was not written, because ${reason}. If you want that change, make it yourself.`,
    );
  }
  if (rule === "devices")
    return "A device needs its own --read or --write, or its own entry in the policy's allowed_prefixes.";
  return undefined;
}
