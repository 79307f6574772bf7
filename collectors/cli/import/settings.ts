import { readConsoleConfig, type ConsoleConfig } from "@/collectors/delivery/config";
import { loadRunConfig } from "@/collectors/plan/run-config";
import { IMPORT_LABEL_PREFIX, type ImportFormat } from "@/lib/events/imported";
import type { ImportConfig } from "@/lib/node/log-formats/run-record";
import type { StageOptions } from "@/lib/node/log-formats/stage";
import { UserError } from "@/lib/node/system/errors";
import { tell } from "@/lib/node/system/output";
import { normalPath } from "@/lib/policy/recorded/recorded";
import { parseAnalysisId, parseLabels } from "../run-flags";

export interface ImportFlags {
  analysisId?: string;
  format?: ImportFormat;
  policy?: string;
  dryRun?: boolean;
  observedOnly?: boolean;
  scratch?: string;
  home?: string;
  host?: string;
  label?: string[];
  json?: boolean;
  offline?: boolean;
}

export interface ImportSettings {
  /** Undefined with `--offline`. */
  config: ConsoleConfig | undefined;
  options: StageOptions;
  importConfig: ImportConfig;
}

function parseFolder(flag: string, text: string | undefined): string | undefined {
  const folder = text === undefined ? undefined : normalPath(text);
  if (text === undefined || folder) return folder;
  throw new UserError(`${flag} takes an absolute path, as it was on the source's machine.`);
}

export async function settleImport(flags: ImportFlags): Promise<ImportSettings> {
  const { offline = false, dryRun = false, observedOnly, format, host } = flags;
  const analysisId = parseAnalysisId(flags.analysisId) ?? (offline ? "offline" : undefined);
  if (!analysisId) throw new UserError("Name the analysis that the events belong to, with --analysis-id ID.");
  const labels = parseLabels(flags.label);
  const reserved = Object.keys(labels).find((key) => key === "source" || key.startsWith(IMPORT_LABEL_PREFIX));
  if (reserved) throw new UserError(`The import sets the label ${reserved} itself.`);
  const folders = {
    home: parseFolder("--home", flags.home),
    scratch: parseFolder("--scratch", flags.scratch),
  };
  const config = offline ? undefined : readConsoleConfig();
  if (!offline && !config) {
    throw new UserError(
      "No console is configured. Set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN, or pass --offline to print the events.",
    );
  }

  const asked = { policy: flags.policy, offline, mode: "enforce", isModeChosen: true, labels } as const;
  const notices: string[] = [];
  const settled = await loadRunConfig(asked, { id: analysisId, released: [] }, (line) => notices.push(line));
  await settled.knownStatus;
  // A stored decision stays, so it must not come from a stand-in for the console's policy.
  const doubt = settled.degradations.find(({ id }) => id.startsWith("policy_"));
  if (doubt) throw new UserError(`Nothing was imported. ${doubt.message}`);
  notices.forEach(tell);

  const { policy, record } = settled.policy;
  const { exceptions, quarantine_at: quarantineAt } = policy;
  return {
    config,
    options: { format, policy, host, dryRun, observedOnly, ...folders },
    importConfig: {
      analysisId,
      dryRun,
      labels,
      policy: record,
      exceptions: [...exceptions],
      quarantineAt,
      ...folders,
    },
  };
}
