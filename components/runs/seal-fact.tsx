"use client";

import { type ReactNode, useEffect, useState } from "react";
import type { SealStatus } from "@/lib/console/runs/seals/check-seal";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";
import { Time } from "../ui/time";
import type { Tone } from "../ui/tone";

const RETRY_MS = 3000;

const BADGES: Record<SealStatus["status"], [label: string, tone: Tone]> = {
  intact: ["Holds", "good"],
  broken: ["Broken", "critical"],
  unknown_key: ["Unknown key", "high"],
  pending: ["Pending", "info"],
  unsealed: ["None", "medium"],
};

/** The check reads every event, so the page does not wait for it. `eventCount` has it made again after a late batch. */
export function SealFact({ runId, eventCount }: { runId: string; eventCount: number }): ReactNode {
  const path = `/api/senate/runs/${runId}`;
  const [seal, setSeal] = useState<SealStatus | "failed">();

  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    async function check(): Promise<void> {
      const found = await fetch(`${path}/seal`, { signal: stop.signal })
        .then(async (reply) => (reply.ok ? ((await reply.json()) as SealStatus) : ("failed" as const)))
        .catch(() => "failed" as const);
      if (stop.signal.aborted) return;
      setSeal(found);
      if (found !== "failed" && found.status === "pending") timer = window.setTimeout(check, RETRY_MS);
    }
    void check();
    return () => {
      stop.abort();
      window.clearTimeout(timer);
    };
  }, [path, eventCount]);

  return (
    <Fact name="Seal">
      <span role="status">
        {typeof seal === "object" ? (
          <Verdict seal={seal} bundlePath={`${path}/bundle`} />
        ) : (
          <span className="text-muted">
            {seal ? "It could not be checked. Reload to try again." : "Checking…"}
          </span>
        )}
      </span>
    </Fact>
  );
}

function Verdict({ seal, bundlePath }: { seal: SealStatus; bundlePath: string }): ReactNode {
  const { status, message, sealed_at, key_id } = seal;
  const [label, tone] = BADGES[status];
  return (
    <>
      <Badge tone={tone}>{label}</Badge>{" "}
      {status === "intact" && sealed_at ? (
        <span className="text-muted">
          since <Time iso={sealed_at} />, key <Code>{key_id ?? ""}</Code>
        </span>
      ) : (
        message
      )}{" "}
      {status !== "unsealed" && status !== "pending" && (
        <a href={bundlePath} download className="link whitespace-nowrap">
          Download evidence
        </a>
      )}
    </>
  );
}
