import type { ReactNode } from "react";
import type { Exception, ExceptionState } from "@/lib/console/records/exception";
import { Code } from "../ui/code";
import { AllowanceText } from "./allowance-text";

const MOODS: Record<ExceptionState, string> = {
  proposed: "may",
  approved: "may",
  declined: "would have been able to",
  revoked: "could",
  expired: "could",
};

/** What an exception allows, for whom, and until when. */
export function ExceptionSentence({ exception }: { exception: Exception }): ReactNode {
  const { scope, analysis_id, policy, expires_at, decided_at } = exception;
  const neverHeld = exception.status === "expired" && decided_at === null;
  const mood = MOODS[neverHeld ? "declined" : exception.status];
  return (
    <span className="wrap-anywhere [&_code]:rounded-sm [&_code]:bg-ink/6 [&_code]:box-decoration-clone [&_code]:px-1 [&_code]:py-px">
      {scope === "policy" ? (
        "Every run"
      ) : (
        <>
          Runs of <Code limit={60}>{analysis_id}</Code>
        </>
      )}{" "}
      under <Code limit={60}>{policy}</Code> {mood} <AllowanceText allowance={exception} />,{" "}
      {expires_at && exception.status !== "revoked" ? (
        <>
          until{" "}
          <time dateTime={expires_at} className="whitespace-nowrap">
            {expires_at.slice(0, 10)} {expires_at.slice(11, 16)} UTC
          </time>
        </>
      ) : (
        "until revoked"
      )}
      .
    </span>
  );
}
