import type { z } from "zod";
import { AppError, parse } from "../base/errors";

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
