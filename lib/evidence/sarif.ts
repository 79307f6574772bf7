export interface SarifResult {
  ruleId: string;
  level: "error" | "warning" | "note";
  message: string;
  /** Relative to the repository, for code scanning to find it. */
  file: string;
  line?: number;
  /** The same in every run that has this finding. */
  fingerprint: string;
}

/** SARIF reads `{0}` as a placeholder and `[a](b)` as a link, and a job chooses these texts. */
const literal = (text: string): string => text.replace(/[{}]/g, "$&$&").replace(/[\\[\]]/g, "\\$&");

function uriOf(file: string): string {
  const path = file
    .replace(/^(\.\/)+/, "")
    .split("/")
    .map(encodeURIComponent)
    .join("/");
  return path.startsWith("/") ? `file://${path}` : path;
}

/**
 * A SARIF 2.1.0 log of one run of this tool. `describeRule` gives a rule's one line, and `help` says what to do
 * about any of them. It has every property that GitHub's code scanning lists as required.
 */
export function sarifLog(
  version: string,
  results: SarifResult[],
  describeRule: (id: string) => string,
  help: string,
): object {
  const rules = [...new Set(results.map(({ ruleId }) => ruleId))].sort();
  const driver = {
    name: "sandbox-audit",
    version,
    rules: rules.map((id) => ({
      id,
      shortDescription: { text: literal(describeRule(id)) },
      fullDescription: { text: literal(`${describeRule(id)}.`) },
      help: { text: literal(help) },
    })),
  };
  const written = results.map(({ ruleId, level, message, file, line = 1, fingerprint }) => ({
    ruleId,
    ruleIndex: rules.indexOf(ruleId),
    level,
    message: { text: literal(message) },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: uriOf(file) },
          region: { startLine: line, startColumn: 1, endLine: line, endColumn: 1 },
        },
      },
    ],
    // GitHub reads only the first.
    partialFingerprints: { primaryLocationLineHash: fingerprint, "sandboxAudit/v1": fingerprint },
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, results: written }],
  };
}
