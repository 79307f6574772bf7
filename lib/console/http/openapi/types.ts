import type { z } from "zod";

/** The parts of OpenAPI 3.1 that the console's document uses. */
export type JsonSchema = z.core.JSONSchema.JSONSchema;
export type Content = Record<string, { schema?: JsonSchema }>;

export interface ApiParameter {
  name: string;
  in: "path" | "query";
  required: boolean;
  schema: JsonSchema;
}

interface ApiResponse {
  description: string;
  headers?: Record<string, { description: string; schema: JsonSchema }>;
  content?: Content;
}

export interface ApiOperation {
  operationId: string;
  summary: string;
  description?: string;
  tags: [string];
  security: Record<string, string[]>[];
  /** The caller must hold one of these. Empty for no sign-in. */
  "x-roles": string[];
  parameters: ApiParameter[];
  requestBody?: { required: true; description: string; content: Content };
  responses: Record<string, ApiResponse | { $ref: string }>;
}

export interface ApiDocument {
  openapi: string;
  info: {
    title: string;
    version: string;
    description: string;
    license: { name: string; identifier: string };
  };
  servers: { url: string }[];
  tags: { name: string }[];
  paths: Record<string, Record<string, ApiOperation>>;
  components: {
    schemas: Record<string, JsonSchema>;
    responses: Record<string, ApiResponse>;
    securitySchemes: Record<string, Record<string, string>>;
  };
}
