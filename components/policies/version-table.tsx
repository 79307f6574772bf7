import Link from "next/link";
import type { ReactNode } from "react";
import type { VersionSummary } from "@/lib/console/policies/policy";
import { visible } from "@/lib/text/visible";
import { policyPath, withQuery } from "../paths";
import { Badge } from "../ui/badge";
import { type Column, Table } from "../ui/table";
import { RollbackButton } from "./rollback-button";
import { SavedBy, versionLabel } from "./version-label";

const HASH_LENGTH = 12;

interface Props {
  versions: VersionSummary[];
  current: VersionSummary;
  canSave: boolean;
}

export function VersionTable({ versions, current, canSave }: Props): ReactNode {
  const { name } = current;
  const columns: Column<VersionSummary>[] = [
    {
      title: "Version",
      cell: ({ version, note }) => (
        <>
          <Link
            href={withQuery(policyPath(name), { view: "history", to: String(version) })}
            prefetch={false}
            className="link font-medium"
          >
            {versionLabel(version)}
          </Link>
          {note && <bdi className="block min-w-28">{visible(note)}</bdi>}
        </>
      ),
    },
    { title: "Saved", cell: (version) => <SavedBy version={version} /> },
    {
      title: "SHA-256",
      kind: "detail",
      cell: ({ hash }) => (
        <code title={hash} className="text-xs">
          {hash.slice(0, HASH_LENGTH)}
        </code>
      ),
    },
    {
      title: "Actions",
      kind: "actions",
      cell: ({ version, hash }) => {
        if (version === current.version)
          return (
            <Badge tone="good">
              {current.only_for ? `On trial for ${visible(current.only_for)}` : "In use"}
            </Badge>
          );
        if (hash === current.hash) return <Badge>Same text</Badge>;
        return canSave && <RollbackButton name={name} version={version} />;
      },
    },
  ];
  return (
    <Table
      label="Versions"
      columns={columns}
      rows={versions}
      keyOf={({ version }) => String(version)}
      empty="No older versions."
    />
  );
}
