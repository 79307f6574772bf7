import { createTarDecoder } from "modern-tar";
import { textOf } from "../system/text-lines";
import { UnreadableFile } from "./error";
import { peek, type Bytes } from "./unpack";

/** An archive that was packed again may have its files in a folder. */
const KERNEL_LAYER = /(^|\/)layers\/kernel\.ndjson$/;
const HEALTH = /(^|\/)observation-health\.json$/;
const MAX_HEALTH_BYTES = 2 ** 20;

export const ARCHIVE_NOTE =
  "Of this archive, layers/kernel.ndjson and observation-health.json were read. Line numbers are those of the first.";

/** Each file must be read before the next is asked for, or else it is passed over. Nothing is written to disk. */
async function* filesOf(tar: Bytes): AsyncGenerator<{ name: string; size: number; bytes: Bytes }> {
  const { readable, writable } = createTarDecoder({ strict: true });
  let inputFault: unknown;
  async function feed(): Promise<void> {
    const writer = writable.getWriter();
    try {
      for await (const chunk of tar) if (await writer.write(chunk).catch(() => true)) return;
      await writer.close().catch(() => undefined);
    } catch (error) {
      await writer.abort((inputFault = error));
    }
  }
  /** The decoder's faults reach its readers, as do those of the input, which keep their own message. */
  async function* checked<Item>(stream: ReadableStream<Item>): AsyncGenerator<Item> {
    try {
      yield* stream as unknown as AsyncIterable<Item>;
    } catch (error) {
      throw error === inputFault ? error : new UnreadableFile("The tar archive is damaged or cut short.");
    }
  }
  void feed();
  for await (const { header, body } of checked(readable)) {
    if (header.type === "file") yield { name: header.name, size: header.size, bytes: checked(body) };
    await body.cancel().catch(() => undefined);
  }
}

/** The kernel lines of Assay Runner's archive, and after them its report on how much it saw. */
export async function* textOfAssayArchive(tar: Bytes): AsyncGenerator<string> {
  let hasKernelLayer = false;
  let health = "";
  for await (const { name, size, bytes } of filesOf(tar)) {
    if (KERNEL_LAYER.test(name)) {
      if (hasKernelLayer)
        throw new UnreadableFile(
          "This tar archive holds several of Assay's runs. Unpack it, and import each layers/kernel.ndjson.",
        );
      hasKernelLayer = true;
      yield* textOf((await peek(bytes)).all);
    } else if (HEALTH.test(name) && size <= MAX_HEALTH_BYTES) {
      health = "";
      for await (const piece of textOf((await peek(bytes)).all)) health += piece;
    }
  }
  if (!hasKernelLayer)
    throw new UnreadableFile(
      "The file is a tar archive, and has no layers/kernel.ndjson as Assay Runner's has. Unpack it, and import the logs inside.",
    );
  yield `\n${health}`;
}
