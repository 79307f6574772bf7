import type { z } from "zod";
import { AppError, parse } from "@/lib/errors";

/** A misspelt filter is refused, since ignoring it would quietly widen the answer. An empty value counts as absent. */
export function readQuery<Schema extends z.ZodObject>(request: Request, schema: Schema): z.output<Schema> {
  const parameters = new URL(request.url).searchParams;
  const known = Object.keys(schema.shape);
  const given: Record<string, string | string[]> = {};
  for (const name of new Set(parameters.keys())) {
    if (!known.includes(name)) {
      throw new AppError(
        "bad_request",
        `${name.slice(0, 100)}: not a parameter here. Use ${known.join(", ")}.`,
      );
    }
    const [first, ...more] = parameters.getAll(name).filter((value) => value !== "");
    if (first !== undefined) given[name] = more.length > 0 ? [first, ...more] : first;
  }
  return parse(schema, given, "bad_request");
}

export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const text = new TextDecoder().decode(await readBytes(request, maxBytes));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new AppError(
      "bad_request",
      `The body is not JSON: ${error instanceof Error ? error.message : error}`,
    );
  }
}

async function readBytes(request: Request, maxBytes: number): Promise<Buffer> {
  const tooLarge = (): AppError =>
    new AppError("too_large", `The body is over the limit of ${maxBytes} bytes.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();

  const reader = request.body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  while (reader) {
    const { value } = await reader.read().catch(() => {
      throw new AppError("bad_request", "The body was cut short.");
    });
    if (!value) break;
    size += value.length;
    if (size > maxBytes) throw tooLarge();
    chunks.push(value);
  }
  return Buffer.concat(chunks);
}
