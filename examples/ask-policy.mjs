// Asks a policy what a job started in this folder would be allowed to do.
import { stdout } from "node:process";
import { parsePolicy } from "sandbox-audit";

const policy = parsePolicy(`version: 1
network:
  allowed_domains: [data.example.com]
`);

const verdicts = [
  policy.judge("connect", "https://data.example.com/latest.csv"),
  policy.judge("connect", "pastebin.com"),
  policy.judge("read", "notes.txt"),
  policy.judge("write", "report.csv"),
];
for (const { sentence } of verdicts) stdout.write(`${sentence}\n`);
