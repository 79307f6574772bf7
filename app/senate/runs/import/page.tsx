import type { ReactNode } from "react";
import { pageContext } from "@/app/page-support";
import { ImportForm } from "@/components/imports/import-form";
import { IMPORT_PATH } from "@/components/paths";
import { PageHeader } from "@/components/ui/page-header";
import { listPolicies } from "@/lib/console/policies/list";

export default async function ImportPage(): Promise<ReactNode> {
  const ctx = await pageContext("reviewer", IMPORT_PATH);
  const { policies } = await listPolicies(ctx);
  return (
    <div className="mx-auto flex w-full max-w-3xl flex-col gap-5">
      <PageHeader title="Import">
        Load what another sandbox or sensor recorded. Importing a file twice adds nothing.
      </PageHeader>
      <ImportForm policies={policies.map(({ name }) => name)} />
    </div>
  );
}
