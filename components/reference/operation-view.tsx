"use client";

import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { ApiOperation, Content, JsonSchema } from "@/lib/console/http/openapi/types";
import { Badge } from "../ui/badge";
import { CodeBlock } from "../ui/code";
import type { Tone } from "../ui/tone";
import { FieldList } from "./field-list";
import { describeField, type Field, fieldsOf } from "./fields";
import { Prose } from "./prose";

const TONES: Record<string, Tone> = { GET: "low", POST: "good", DELETE: "critical" };

interface Props {
  method: string;
  path: string;
  operation: ApiOperation;
  schemas: Record<string, JsonSchema>;
  origin: string;
}

export function OperationView(props: Props): ReactNode {
  const { method, path, operation } = props;
  const { operationId, summary, "x-roles": roles } = operation;
  const element = useRef<HTMLDetailsElement>(null);
  // All the fields of all the routes would make a page of megabytes.
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const details = element.current;
    if (details && (details.open || location.hash === `#${operationId}`)) setOpen((details.open = true));
  }, [operationId]);

  return (
    <details
      ref={element}
      id={operationId}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
      className="group not-first:border-t"
    >
      <summary className="flex items-start gap-2 px-3 py-2.5 -outline-offset-2 hover:bg-sunken">
        <ChevronRight aria-hidden className="mt-0.5 size-4 shrink-0 text-muted group-open:rotate-90" />
        <span className="flex w-14 shrink-0">
          <Badge tone={TONES[method] ?? "medium"}>{method}</Badge>
        </span>
        <span className="grid min-w-0 flex-1 gap-x-4 lg:grid-cols-[1fr_1fr_8rem]">
          <code className="text-[13px] leading-5 wrap-anywhere">{path}</code>
          <span>{summary}</span>
          <span className="text-xs leading-5 text-muted lg:text-right">
            {roles.join(" or ") || "no sign-in"}
          </span>
        </span>
      </summary>
      {isOpen && <Detail {...props} />}
    </details>
  );
}

function Detail({ method, path, operation, schemas, origin }: Props): ReactNode {
  const { operationId, description, parameters, requestBody, responses } = operation;
  const fieldsIn = (content: Content = {}): Field[] =>
    fieldsOf(schemas[content["application/json"]?.schema?.$ref?.split("/").pop() ?? ""] ?? {});
  const typesIn = (content: Content = {}): string => Object.keys(content).join(", ");
  const [bodyType] = Object.keys(requestBody?.content ?? {});
  const query = parameters
    .filter((one) => one.in === "query" && one.required)
    .map(({ name }) => `${name}={${name}}`);
  const example = [
    `curl ${method === "GET" ? "" : `-X ${method} `}"${origin}${path}${query.length > 0 ? "?" : ""}${query.join("&")}"`,
    ...(operation.security.length > 0 ? ['-H "Authorization: Bearer $TOKEN"'] : []),
    ...(bodyType ? [`-H "Content-Type: ${bodyType}" --data-binary @FILE`] : []),
  ];
  return (
    <div className="flex flex-col gap-4 border-t p-3 sm:p-4">
      {description && (
        <p className="max-w-3xl">
          <Prose>{description}</Prose>
        </p>
      )}
      <CodeBlock>{example.join(" \\\n  ")}</CodeBlock>
      <div className="grid gap-x-10 gap-y-4 md:grid-cols-2">
        <div className="flex min-w-0 flex-col gap-4 empty:hidden">
          {parameters.length > 0 && (
            <Part
              title="Parameters"
              isInput
              fields={parameters.map(({ name, schema, required }) => describeField(name, schema, required))}
            />
          )}
          {requestBody && (
            <Part
              title="Body"
              note={`${typesIn(requestBody.content)}. ${requestBody.description}`}
              isInput
              fields={fieldsIn(requestBody.content)}
            />
          )}
        </div>
        {Object.entries(responses).map(
          ([status, reply]) =>
            "description" in reply && (
              <Part
                key={status}
                title={`Reply ${status}`}
                note={typesIn(reply.content) || reply.description}
                fields={fieldsIn(reply.content)}
              />
            ),
        )}
      </div>
      <a href={`#${operationId}`} className="link self-start text-xs">
        Link to this route
      </a>
    </div>
  );
}

function Part({
  title,
  note,
  fields,
  isInput = false,
}: {
  title: string;
  note?: string;
  fields: Field[];
  isInput?: boolean;
}): ReactNode {
  return (
    <div className="min-w-0">
      <h3 className="mb-1.5 font-semibold">
        {title} <span className="ml-1 text-xs font-normal text-muted">{note}</span>
      </h3>
      <FieldList fields={fields} isInput={isInput} />
    </div>
  );
}
