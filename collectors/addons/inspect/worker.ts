import { parentPort, workerData } from "node:worker_threads";
import type { Policy } from "@/lib/policy/resolve";
import type { TextFinding } from "./finding";
import { hostJudge } from "./host-judge";
import { Inspector } from "./inspector";

/** A request without bytes means that the stream has ended. */
export interface InspectionRequest {
  stream: string;
  bytes?: Uint8Array;
}

/** One answers each request. It holds what is new: findings, and at a stream's end their repeats. */
export interface InspectionReply {
  stream: string;
  findings: TextFinding[];
}

const allows = hostJudge(workerData as Policy);
const streams = new Map<string, { inspector: Inspector; told: number[] }>();

parentPort?.on("message", ({ stream, bytes }: InspectionRequest) => {
  const { inspector, told } = streams.get(stream) ?? {
    inspector: new Inspector(allows),
    told: [] as number[],
  };
  streams.set(stream, { inspector, told });
  if (bytes) inspector.write(bytes);
  else inspector.end();

  const findings = inspector.findings.flatMap((finding, index) => {
    const count = finding.count - (told[index] ?? 0);
    if (count === 0 || (bytes && index < told.length)) return [];
    told[index] = finding.count;
    return { ...finding, count };
  });
  parentPort?.postMessage({ stream, findings } satisfies InspectionReply);
});
parentPort?.postMessage("loaded");
