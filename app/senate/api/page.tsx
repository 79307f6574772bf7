import type { ReactNode } from "react";
import { apiDocument } from "@/app/api/document";
import { pageContext } from "@/app/page-support";
import { API_PATH } from "@/components/paths";
import { FieldList } from "@/components/reference/field-list";
import { fieldsOf } from "@/components/reference/fields";
import { OperationView } from "@/components/reference/operation-view";
import { Prose } from "@/components/reference/prose";
import { ButtonAnchor } from "@/components/ui/button";
import { PageHeader } from "@/components/ui/page-header";
import { Panel, Section } from "@/components/ui/panel";
import { runtime } from "@/lib/console/base/runtime";

export default async function ApiPage(): Promise<ReactNode> {
  await pageContext("reader", API_PATH);
  const { info, tags, paths, components } = await apiDocument();
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
  );
  return (
    <>
      <PageHeader
        title="API reference"
        actions={<ButtonAnchor href="/api/openapi.json">OpenAPI document</ButtonAnchor>}
      >
        <p className="max-w-3xl">
          <Prose>{info.description}</Prose>
        </p>
      </PageHeader>
      <nav aria-label="Sections" className="flex flex-wrap gap-x-4 gap-y-1.5">
        {[...tags, { name: "Errors" }].map(({ name }) => (
          <a key={name} href={`#${name}`} className="link">
            {name}
          </a>
        ))}
      </nav>
      {tags.map(({ name }) => (
        <div key={name} id={name}>
          <Section title={name}>
            <Panel>
              {operations
                .filter(({ operation }) => operation.tags.includes(name))
                .map((entry) => (
                  <OperationView
                    key={entry.operation.operationId}
                    {...entry}
                    schemas={components.schemas}
                    origin={runtime().origin}
                  />
                ))}
            </Panel>
          </Section>
        </div>
      ))}
      <div id="Errors">
        <Section title="Errors">
          <Panel className="px-3 pt-2.5 pb-1">
            <p className="mb-2.5">
              <Prose>
                A status from 400 up comes as `application/problem+json`. After 429 or 503, wait for the
                seconds in `Retry-After` and send the request again.
              </Prose>
            </p>
            <FieldList fields={fieldsOf(components.schemas.Problem ?? {})} isInput={false} />
          </Panel>
        </Section>
      </div>
    </>
  );
}
