import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import { hasOnlyImportTimes, IMPORT_LABELS, sourceNameOf } from "@/lib/events/imported";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { Notice } from "../ui/notice";

/** Where an imported run came from, and what its record therefore cannot show. */
export function ImportNotice({ run }: { run: Run }): ReactNode {
  const count = (label: string): number => Number(run.labels[label]) || 0;
  const [untimed, skipped] = [count(IMPORT_LABELS.untimed), count(IMPORT_LABELS.skipped)];
  const badLines = count(IMPORT_LABELS.badLines);
  const unobserved = run.labels[IMPORT_LABELS.unobserved];
  const timeless = hasOnlyImportTimes(run) ? "its events" : counted(untimed, "event");
  const sentences = [
    "It holds only what the source recorded. The policy judged it afterwards, and stopped nothing.",
    untimed > 0 && `The source gave no time for ${timeless}, so the import’s time is shown.`,
    unobserved && `Not observed, which does not mean clean: ${visible(unobserved.slice(0, 100))}.`,
    skipped > 0 && `An earlier import holds the file’s first ${counted(skipped, "event")}.`,
    badLines > 0 && `${counted(badLines, "line")} of the file could not be read.`,
  ];
  return (
    <Notice tone={badLines > 0 ? "medium" : "info"} title={`This run was imported from ${sourceNameOf(run)}`}>
      {sentences.filter(Boolean).join(" ")}
    </Notice>
  );
}
