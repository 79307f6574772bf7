import { z } from "zod";
import manifest from "@/package.json";
import { problemSchema } from "../problem";
import { type Contract, maxBodyBytesOf, type Operation } from "../route";
import { jsonSchemaOf, placedAt } from "./json-schema";
import type { ApiDocument, ApiOperation, ApiParameter, Content, JsonSchema } from "./types";

interface RouteFile {
  /** As Next.js writes it: `/api/senate/runs/[id]`. */
  pattern: string;
  handlers: Record<string, Operation>;
}

type Schemas = Record<string, JsonSchema>;

const DESCRIPTION =
  "Send `Authorization: Bearer TOKEN`, or use a browser's sign-in. `admin` holds every role, and `reviewer` also holds `reader`. A body may be gzipped. Errors are RFC 9457 problem documents.";
const PROBLEM = { $ref: "#/components/responses/Problem" };
const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export function buildDocument(routes: RouteFile[]): ApiDocument {
  const schemas: Schemas = {};
  const paths: ApiDocument["paths"] = {};
  for (const { pattern, handlers } of routes.toSorted((a, b) => a.pattern.localeCompare(b.pattern, "en"))) {
    const path = pattern.replace(/\[+(?:\.\.\.)?(\w+)\]+/g, "{$1}");
    for (const [name, { contract }] of Object.entries(handlers)) {
      const method = name.toLowerCase();
      if (contract) (paths[path] ??= {})[method] = describeOperation(method, path, contract, schemas);
    }
  }
  const tags = new Set(Object.keys(paths).map(tagOf));
  return {
    openapi: "3.1.0",
    info: {
      title: "Sandbox Audit",
      version: manifest.version,
      description: DESCRIPTION,
      license: { name: manifest.license, identifier: manifest.license },
    },
    servers: [{ url: "/" }],
    tags: [...tags].sort().map((name) => ({ name })),
    paths,
    components: {
      responses: {
        Problem: {
          description: "A refusal or a failure. `detail` names the cause.",
          headers: {
            "Retry-After": { description: "Seconds to wait, with 429 and 503.", schema: { type: "integer" } },
          },
          content: {
            "application/problem+json": { schema: named(schemas, "Problem", problemSchema, "output") },
          },
        },
      },
      schemas,
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        session: {
          type: "apiKey",
          in: "cookie",
          name: "sandbox-audit.session_token",
          description: "Over HTTPS the name starts with `__Secure-`.",
        },
      },
    },
  };
}

function tagOf(path: string): string {
  const [, , area, section = ""] = path.split("/");
  if (area !== "senate") return area === "auth" ? "Sign-in" : "Console";
  return section === "sandbox-audit" ? "Events" : capitalised(section);
}

function named(schemas: Schemas, name: string, schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const pointer = `#/components/schemas/${name}`;
  schemas[name] = placedAt(pointer, jsonSchemaOf(schema, io));
  return { $ref: pointer };
}

function describeOperation(method: string, path: string, contract: Contract, schemas: Schemas): ApiOperation {
  // The operation's id comes from its path, so that rewording a summary renames nothing in a generated client.
  const words = path
    .replace(/^\/api(\/senate)?(\/sandbox-audit)?/, "")
    .replaceAll("{", "by-")
    .match(/[a-z0-9]+/gi);
  const operationId = method + (words ?? []).map(capitalised).join("");
  const contentOf = (
    types: readonly string[] = [],
    schema?: z.ZodType,
    io: "input" | "output" = "input",
  ): Content => {
    const name = capitalised(operationId) + (io === "input" ? "Body" : "Reply");
    // `z.instanceof(Response)` is a custom schema, and says nothing of JSON.
    const isJson = schema && schema.def.type !== "custom";
    return {
      ...(isJson && { "application/json": { schema: named(schemas, name, schema, io) } }),
      ...Object.fromEntries(types.map((type) => [type, {}])),
    };
  };

  const {
    summary,
    description,
    access,
    body,
    documentedBody = body,
    bodyTypes,
    reply,
    replyTypes,
  } = contract;
  const roles = access === "public" ? [] : [...access];
  const success = (): ApiOperation["responses"] => {
    if (contract.redirects) return { "3XX": { description: "A redirect." } };
    if (reply instanceof z.ZodVoid) return { 204: { description: "Done." } };
    return { 200: { description: "Done.", content: contentOf(replyTypes, reply, "output") } };
  };
  return {
    operationId,
    summary,
    ...(description && { description }),
    tags: [tagOf(path)],
    security: roles.length > 0 ? [{ token: [] }, { session: [] }] : [],
    "x-roles": roles,
    parameters: [...pathParameters(path), ...queryParameters(contract.query)],
    ...((body ?? bodyTypes) && {
      requestBody: {
        required: true,
        description: `At most ${maxBodyBytesOf(contract).toLocaleString("en")} bytes.`,
        content: contentOf(bodyTypes, documentedBody),
      },
    }),
    responses: { ...success(), "4XX": PROBLEM, "5XX": PROBLEM },
  };
}

function pathParameters(path: string): ApiParameter[] {
  const names = path.match(/(?<=\{)\w+/g) ?? [];
  return names.map((name) => ({ name, in: "path", required: true, schema: { type: "string" } }));
}

/** A parameter is text on the way in, so its parsed form says more: a list, a number, a time. */
function queryParameters(query: z.ZodObject | undefined): ApiParameter[] {
  return Object.entries<z.ZodType>(query?.shape ?? {}).map(([name, field]) => ({
    name,
    in: "query",
    required: !field.safeParse(undefined).success,
    schema: jsonSchemaOf(field, "output"),
  }));
}
