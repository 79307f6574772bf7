import Link from "next/link";
import type { ReactNode } from "react";
import type { ListedPolicy } from "@/lib/console/policies/list";
import type { PresetName } from "@/lib/policy/document";
import { isPresetName } from "@/lib/policy/names";
import { visible } from "@/lib/text/visible";
import { formatCount, shortenMiddle } from "../format";
import { policyPath } from "../paths";
import { Ago } from "../ui/ago";
import { type Column, Table } from "../ui/table";
import { SavedBy, versionLabel } from "./version-label";

const PRESET_LEADS: Record<PresetName, string> = {
  default: "No credentials and no network. Used without --policy",
  "coding-agent": "Adds package registries and code hosts",
  ci: "The same as coding-agent",
  "claude-code": "Adds Claude Code's login, history and hosts",
  codex: "Adds Codex's login, history and hosts",
  "gemini-cli": "Adds Gemini CLI's login, history and hosts",
};

function leadOf({ name, version, note }: ListedPolicy): string {
  return version === 0 && isPresetName(name) ? PRESET_LEADS[name] : shortenMiddle(visible(note ?? ""), 120);
}

const COLUMNS: Column<ListedPolicy>[] = [
  {
    title: "Name",
    cell: (policy) => (
      <>
        <Link href={policyPath(policy.name)} prefetch={false} className="link font-medium">
          {policy.name}
        </Link>
        <bdi className="block text-xs text-muted">{leadOf(policy)}</bdi>
      </>
    ),
  },
  {
    title: "Current",
    cell: (policy) => (
      <div className="md:w-56">
        <span className="whitespace-nowrap">{versionLabel(policy.version)}</span>
        {policy.only_for && <bdi>, only for {visible(policy.only_for)}</bdi>}
        <div className="text-xs text-muted">
          <SavedBy version={policy} />
        </div>
      </div>
    ),
  },
  {
    title: "Runs in 7 days",
    cell: ({ runs_last_week }) => (
      <div className="whitespace-nowrap tabular-nums md:w-28">{formatCount(runs_last_week)}</div>
    ),
  },
  {
    title: "Last run",
    kind: "detail",
    cell: ({ last_run_at }) => (
      <div className="w-28">
        {last_run_at ? <Ago iso={last_run_at} /> : <span className="text-muted">never</span>}
      </div>
    ),
  },
];

export function PolicyTable({ label, policies }: { label: string; policies: ListedPolicy[] }): ReactNode {
  return (
    <Table
      label={label}
      columns={COLUMNS}
      rows={policies}
      keyOf={({ name }) => name}
      empty="No named policies yet. An admin can create one here, or have one suggested on an analysis's page."
    />
  );
}
