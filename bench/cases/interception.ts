import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { UserError } from "@/lib/node/system/errors";
import type { Row } from "../report";
import { median, summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";
import { ADDRESS, HOST, ownNetwork, writeFile } from "./download";

const NETWORK = { allowed_domains: [HOST], allowed_addresses: [ADDRESS] };
const POLICIES = {
  "a tunnel": { network: NETWORK },
  "a request rule": { network: { ...NETWORK, requests: { deny: [`POST ${HOST}`] } } },
  "a credential": { network: NETWORK, credentials: [{ env: "API_KEY", hosts: [HOST] }] },
};

/** curl times each transfer itself, so start-up does not count. */
export const interception: Case = async (rig, settings) => {
  const [certificate, key] = [join(rig.scratch, "certificate.pem"), join(rig.folder, "key.pem")];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${HOST} -addext subjectAltName=DNS:${HOST}`;
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });
  // curl parses its authorities for each connection, so every contender gets a list of the usual length.
  const trusted = join(rig.scratch, "authorities.pem");
  writeFileSync(trusted, [readFileSync(certificate, "utf8"), ...rootCertificates].join("\n"));
  const server = [...ownNetwork(rig), ...rig.python("serve_tls.py", ADDRESS, certificate, key, trusted)];
  const policies = Object.entries(POLICIES).map(([way, policy], index) => ({
    way,
    flags: ["--policy", writeFile(rig, `${index}.yaml`, JSON.stringify({ version: 1, ...policy }))],
  }));
  const [many, fresh] = [scaled(2000, settings), scaled(100, settings)];
  const loads = [
    { title: "1 GB download", size: scaled(1e9, settings), count: 1, more: "" },
    { title: `${grouped(many)} requests of 1 kB on one connection`, size: 1000, count: many, more: "" },
    {
      title: `${fresh} requests of 1 kB, each on a new connection`,
      size: 1000,
      count: fresh,
      more: "-H 'Connection: close'",
    },
  ];

  const { rounds = 5 } = settings;
  const rows: Row[] = [];
  for (const { title, size, count, more } of loads) {
    const format = "%{stderr}%{size_download} %{time_total}\\n";
    const curl = `curl -fsS ${more} -H "Authorization: Bearer $API_KEY" -w '${format}' 'https://${HOST}/${size}?[1-${count}]'`;
    const job = ["sh", "-c", `${curl} >/dev/null 2>times.txt`];
    const commands = [job, ...policies.map(({ flags }) => rig.command("collector", job, flags))];
    const figures = commands.map((): number[] => []);
    for (let round = 0; round < rounds; round++) {
      for (const [index, command] of commands.entries()) {
        await rig.time([...server, ...command]);
        const lines = readFileSync(join(rig.scratch, "times.txt"), "utf8").trim().split("\n");
        if (lines.length !== count || lines.some((line) => !line.startsWith(`${size} `)))
          throw new UserError(`${title}: not everything arrived.`);
        figures[index]?.push(lines.reduce((sum, line) => sum + Number(line.split(" ")[1]), 0));
      }
    }
    const [bare = [], ...others] = figures;
    for (const [index, { way }] of policies.entries()) {
      const own = others[index] ?? [];
      const cells = { bare: summarise(bare, "s", 2), collector: summarise(own, "s", 2) };
      const result = `${(median(own) / median(others[0] ?? [])).toFixed(2)} of a tunnel`;
      rows.push({ title: `${title}, with ${way}`, rounds, cells, result, target: "none", met: true });
    }
  }
  return rows;
};
