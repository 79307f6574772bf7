import {
  astToString,
  type GlobalContext,
  type SchemaObject,
  transformSchemaObject,
} from "openapi-typescript";
import { format, resolveConfig } from "prettier";
import ts from "typescript";
import { z } from "zod";
import { storedEventSchema } from "@/lib/events/stored";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import { exceptionSchema } from "@/lib/console/records/exception";
import { problemSchema } from "@/lib/console/http/problem";
import { suggestionSchema } from "@/lib/console/policies/suggestion";
import { jsonSchemaOf } from "@/lib/console/http/openapi/json-schema";
import type { ApiDocument, ApiOperation, Content, JsonSchema } from "@/lib/console/http/openapi/types";
import { policyVersionSchema } from "@/lib/console/policies/policy";
import { replayReportSchema } from "@/lib/console/policies/replay/report";
import { reviewSchema } from "@/lib/console/records/review";
import { runSchema } from "@/lib/console/records/run";
import { reviewWithRerunSchema } from "@/lib/console/reviews/rerun";
import { userSchema } from "@/lib/console/access/users/user";
import { analysisSchema } from "@/lib/console/records/analysis";
import { webhookSchema } from "@/lib/console/webhooks/webhook";
import { deliverySchema } from "@/lib/console/webhooks/delivery";

export const API_TYPES_FILE = "collectors/library/client/routes.generated.ts";

const HEAD = `// Written by \`npm run generate:api\` from the routes' schemas.
import type { EventKind, Severity } from "@/lib/events/types";`;
/** A body that is not JSON, whole or as a stream. */
const UPLOAD_TYPE = "string | Uint8Array | AsyncIterable<string | Uint8Array>";
const IMPORTED = { EventKind: z.enum(EVENT_KINDS), Severity: z.enum(SEVERITIES) };
/** Each comes after those that it contains. */
const SHARED = {
  Problem: problemSchema,
  StoredEvent: storedEventSchema,
  Run: runSchema,
  Review: reviewSchema,
  Exception: exceptionSchema,
  PolicyVersion: policyVersionSchema,
  ReplayReport: replayReportSchema,
  Suggestion: suggestionSchema,
  ReviewWithRerun: reviewWithRerunSchema,
  User: userSchema,
  Analysis: analysisSchema,
  Webhook: webhookSchema,
  Delivery: deliverySchema,
};

/** The names of types, by their text, so that a shape which many routes share is written once. */
type Names = Map<string, string>;

const print = (type: ts.TypeNode): string =>
  astToString(type, { formatOptions: { removeComments: true } }).trim();

function typeOf(schema: JsonSchema, names: Names): string {
  const options: Partial<GlobalContext> = {
    discriminators: { objects: {}, refsHandled: [] },
    emptyObjectsUnknown: true,
    postTransform(type) {
      const name = names.get(print(type));
      return name ? ts.factory.createTypeReferenceNode(name) : undefined;
    },
  };
  return print(transformSchemaObject(schema as SchemaObject, { path: "#", ctx: options as GlobalContext }));
}

function routeType(route: string, operation: ApiOperation, document: ApiDocument, names: Names): string {
  const jsonType = (content: Content | undefined): string | undefined => {
    const schema =
      document.components.schemas[content?.["application/json"]?.schema?.$ref?.split("/").pop() ?? ""];
    return schema && typeOf(schema, names);
  };
  const parameters = (name: string, place: "path" | "query"): string => {
    const given = operation.parameters.filter((parameter) => parameter.in === place);
    if (given.length === 0) return "";
    const required = given.filter((parameter) => parameter.required).map((parameter) => parameter.name);
    const inPath: JsonSchema = { anyOf: [{ type: "string" }, { type: "number" }] };
    const properties = Object.fromEntries(
      given.map((each) => [each.name, place === "path" ? inPath : each.schema]),
    );
    return `${name}${required.length > 0 ? "" : "?"}: ${typeOf({ type: "object", properties, required }, names)};`;
  };
  const json = jsonType(operation.requestBody?.content);
  const body = json ? `body: ${json};` : operation.requestBody ? `upload: ${UPLOAD_TYPE};` : "";
  const input = parameters("params", "path") + parameters("query", "query") + body;
  const success = operation.responses[200];
  const reply = success ? "content" in success && jsonType(success.content) : "undefined";
  return `/** ${operation.summary}. */
    "${route}": { input: ${input ? `{ ${input} }` : "unknown"}; ${reply ? `reply: ${reply};` : ""} };`;
}

/** The client's types, which must stand alone: the package's users have no zod. */
export async function apiTypesSource(document: ApiDocument): Promise<string> {
  const names: Names = new Map();
  const shared = Object.entries({ ...IMPORTED, ...SHARED }).map(([name, schema]) => {
    const text = typeOf(jsonSchemaOf(schema, "output"), names);
    names.set(text, name);
    return name in IMPORTED ? "" : `export type ${name} = ${text};`;
  });
  // Signing in is for browsers.
  const paths = Object.entries(document.paths).filter(([path]) => !path.startsWith("/api/auth/"));
  const routes = paths.flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) =>
      routeType(`${method.toUpperCase()} ${path}`, operation, document, names),
    ),
  );
  const source = [HEAD, ...shared, `export interface ApiRoutes {\n${routes.join("\n")}\n}`].join("\n\n");
  return format(source, {
    ...(await resolveConfig(API_TYPES_FILE)),
    filepath: API_TYPES_FILE,
    objectWrap: "collapse",
  });
}
