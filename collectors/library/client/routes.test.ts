import { resolve } from "node:path";
import { expect, test } from "vitest";
import { apiDocument } from "@/app/api/document";
import { API_TYPES_FILE, apiTypesSource } from "@/scripts/api-types/source";

test("the client's types are those of the routes", async () => {
  await expect(await apiTypesSource(await apiDocument()), "Run `npm run generate:api`").toMatchFileSnapshot(
    resolve(API_TYPES_FILE),
  );
});
