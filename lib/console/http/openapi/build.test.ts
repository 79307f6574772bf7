import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { z } from "zod";
import { operation, route } from "../route";
import { buildDocument } from "./build";

test("uploads, downloads and recursive replies are described", async () => {
  const tree = z.object({ children: z.array(z.lazy(() => tree)) });
  const handlers = route({
    GET: operation(
      { summary: "Export", access: ["reader"], reply: z.instanceof(Response), replyTypes: ["text/csv"] },
      async () => new Response(),
    ),
    PUT: operation(
      { summary: "Upload", access: ["admin"], bodyTypes: ["application/zip"], reply: tree },
      async () => ({ children: [] }),
    ),
  });
  const document = buildDocument([{ pattern: "/api/senate/files/[name]", handlers }]);
  expect(await new Validator().validate({ ...document })).toEqual({ valid: true });
  const { get, put } = document.paths["/api/senate/files/{name}"];
  expect(get.responses[200]).toEqual({ description: "Done.", content: { "text/csv": {} } });
  expect(put.requestBody?.content).toEqual({ "application/zip": {} });
  expect(document.components.schemas.PutFilesByNameReply.properties).toMatchObject({
    children: { items: { $ref: "#/components/schemas/PutFilesByNameReply" } },
  });
});
