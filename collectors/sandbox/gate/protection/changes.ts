import { isUtf8 } from "node:buffer";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { diffText, MAX_TEXT_BYTES } from "@/lib/text/diff";
import { readContent, type Content } from "./contents";

const MAX_REPORTED = 200;
const MAX_DIFF_LENGTH = 16_384;

function textOf(content: Content | undefined): string | undefined {
  if (!content) return "";
  return content.bytes.length <= MAX_TEXT_BYTES && isUtf8(content.bytes)
    ? content.bytes.toString()
    : undefined;
}

/**
 * Records, once the job has ended, the CI files that it changed and the protected files that it removed.
 * `touched` says of each path whether it is a CI file. What was put back as it had been is left out.
 */
export function reportChanges(
  recorder: EventRecorder,
  touched: ReadonlyMap<string, boolean>,
  originals: ReadonlyMap<string, Content | undefined>,
): void {
  const changes = [...touched].flatMap(([path, isCi]) => {
    const [before, after] = [originals.get(path), readContent(path)];
    const isSame = before && after ? before.bytes.equals(after.bytes) : before === after;
    return isSame || (after && !isCi) ? [] : { path, isCi, before, after };
  });
  for (const { path, isCi, before, after } of changes.slice(0, MAX_REPORTED)) {
    const change = !after ? "removed" : before ? "changed" : "added";
    const [old, now] = [textOf(before), textOf(after)];
    const diff =
      isCi && old !== undefined && now !== undefined
        ? diffText(old, now).slice(0, MAX_DIFF_LENGTH)
        : undefined;
    const message = `The job ${change} the ${isCi ? "CI" : "protected"} file ${path}.`;
    recorder.note({ kind: "other", target: path, detail: { change, message, diff } });
  }
}
