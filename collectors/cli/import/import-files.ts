import { createReadStream, statSync } from "node:fs";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { UnreadableFile } from "@/lib/node/log-formats/error";
import { stageFile, type StagedFile, type StageOptions } from "@/lib/node/log-formats/stage";
import { storeFile } from "@/lib/node/log-formats/store";
import { codeOf, messageOf, UserError, whyUnreadable } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import { clearProgress, showProgress } from "@/lib/node/system/progress";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { fetchEarlierImports, senderTo } from "./console";
import { settleImport, type ImportFlags, type ImportSettings } from "./settings";
import { describeBadLines, describeResult } from "./summary";

const HAD_BAD_LINES = 1;

const isStdin = (path: string): boolean => path === "-" || path === "/dev/stdin";
const percent = (done: number, all: number): string => `${Math.floor((100 * done) / all)}%`;

/** Gives the exit status. A file that cannot be read does not keep the others out. */
export async function importFiles(paths: string[], flags: ImportFlags): Promise<number> {
  if (paths.filter(isStdin).length > 1) throw new UserError("Standard input can be imported only once.");
  const settings = await settleImport(flags);
  let status = 0;
  for (const path of paths) {
    const name = isStdin(path) ? "(standard input)" : path;
    try {
      if (await importFile(path, name, settings, flags)) status ||= HAD_BAD_LINES;
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      tell(`${name}: ${error.message}`);
      status = EXIT.badUsage;
    }
  }
  return status;
}

/** True when it had bad lines. */
async function importFile(
  path: string,
  name: string,
  settings: ImportSettings,
  flags: ImportFlags,
): Promise<boolean> {
  const { config, options, importConfig } = settings;
  const earlier = config && (await fetchEarlierImports(config, importConfig.analysisId));
  const file = await read(path, { ...options, earlier }).finally(clearProgress);
  try {
    describeBadLines(name, file.badLines.first, file.badLines.count).forEach(tell);
    if (config) {
      const fileName = isStdin(path) ? undefined : basename(path);
      const result = await storeFile(
        file,
        { ...importConfig, fileName },
        senderTo(config),
        ({ stored, total }) =>
          showProgress(`Storing ${counted(total, "event")}: ${percent(stored, total || 1)}`),
      )
        .finally(clearProgress)
        .catch((error: unknown) => {
          throw new UserError(
            `${messageOf(error)}\nImport ${name} again to finish. Nothing is stored twice.`,
          );
        });
      process.stdout.write(
        flags.json ? `${JSON.stringify({ file: path, ...result })}\n` : describeResult(name, result, config),
      );
    } else {
      file.notes.forEach((note) => tell(`${name}: ${note}`));
      await print(file);
    }
    return file.badLines.count > 0;
  } finally {
    file.close();
  }
}

function read(path: string, options: StageOptions): Promise<StagedFile> {
  let events = 0;
  async function* bytes(): AsyncGenerator<Buffer> {
    try {
      const size = isStdin(path) ? 0 : statSync(path).size;
      const name = isStdin(path) ? "standard input" : visible(basename(path)).slice(0, 40);
      let done = 0;
      for await (const chunk of (isStdin(path)
        ? process.stdin
        : createReadStream(path)) as AsyncIterable<Buffer>) {
        showProgress(`Reading ${name}: ${size ? `${percent(done, size)}, ` : ""}${counted(events, "event")}`);
        done += chunk.length;
        yield chunk;
      }
    } catch (error) {
      throw new UnreadableFile(`The file ${whyUnreadable(error)}.`);
    }
  }
  return stageFile(bytes(), { ...options, onEvent: (count) => (events = count) });
}

async function print(file: StagedFile): Promise<void> {
  function* lines(): Generator<string> {
    let seq = 0;
    for (const { event } of file.read()) yield `${JSON.stringify({ seq: ++seq, ...event })}\n`;
  }
  try {
    await pipeline(lines, process.stdout, { end: false });
  } catch (error) {
    // A reader such as `head` closes the pipe when it has enough, which is no error.
    if (codeOf(error) !== "EPIPE") throw error;
  }
}
