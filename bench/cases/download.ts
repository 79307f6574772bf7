import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { compare } from "../report";
import { interleave, type Contender, type Rig } from "../rig";
import { scaled, type Case } from "./case";

const BYTES = 1e9;
export const HOST = "download.test";
/** Not 127.0.0.1, which clients reach without a proxy. */
export const ADDRESS = "127.0.0.2";
const PORT = 80;

export function writeFile(rig: Rig, name: string, text: string): string {
  const path = join(rig.folder, name);
  writeFileSync(path, text);
  return path;
}

/** A network with only loopback, where the server has a name. */
export function ownNetwork(rig: Rig): string[] {
  const hosts = writeFile(rig, "hosts", `127.0.0.1 localhost\n${ADDRESS} ${HOST}\n`);
  const user = process.getuid?.() === 0 ? [] : ["--map-root-user"];
  const setUp = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && mount --bind "$0" /etc/hosts && exec "$@"';
  return ["unshare", ...user, "--net", "--mount", "sh", "-c", setUp, hosts];
}

function allowingHost(rig: Rig, contender: Contender, job: string[]): string[] {
  const policy = { version: 1, network: { allowed_domains: [HOST], allowed_addresses: [ADDRESS] } };
  const command = rig.command(contender, job, [
    "--policy",
    writeFile(rig, "download.yaml", JSON.stringify(policy)),
  ]);
  if (contender !== "srt") return command;
  const settings = {
    network: { allowedDomains: [HOST, ADDRESS], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [rig.scratch], denyWrite: [] },
  };
  return command.with(
    command.indexOf("--settings") + 1,
    writeFile(rig, "download.json", JSON.stringify(settings)),
  );
}

/** curl times the transfer itself, so no contender's start-up counts. */
function downloadWith(title: string, curlFlag: string): Case {
  return async (rig, settings) => {
    const size = scaled(BYTES, settings);
    const report = join(rig.scratch, "download.txt");
    const curl = `curl -fsS ${curlFlag} -o /dev/null -w '%{size_download} %{time_total}' http://${HOST}/`;
    // srt starts the job before its relay listens.
    const job = ["sh", writeFile(rig, "download.sh", `sleep 0.5; ${curl} >download.txt\n`)];
    const server = [...ownNetwork(rig), ...rig.python("serve_download.py", ADDRESS, PORT, size)];
    const figures = await interleave(settings.rounds ?? 5, async (contender) => {
      rmSync(report, { force: true });
      await rig.time([...server, ...allowingHost(rig, contender, job)]);
      const [received, seconds = NaN] = readFileSync(report, "utf8").split(" ").map(Number);
      if (received !== size) throw new UserError(`Under ${contender}, ${received} of ${size} bytes arrived.`);
      return seconds;
    });
    return compare({ title, figures, unit: "s", digits: 2, against: "srt", limit: 1 });
  };
}

export const download = downloadWith("1 GB download, plain HTTP", "--no-proxytunnel");
export const downloadInTunnel = downloadWith("1 GB download, CONNECT", "--proxytunnel");
