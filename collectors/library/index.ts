// `import ... from "sandbox-audit"`. Whatever is exported here is kept working in every later release.
export type {
  AuditEvent,
  EventDetail,
  EventKind,
  RunMode,
  RunOutcome,
  RunResources,
  Severity,
} from "@/lib/events/types";
export type { PolicyDocument, PresetName } from "@/lib/policy/document";
export { PolicyError, type PolicyIssue } from "@/lib/policy/parse/error";
export { QuestionError } from "@/lib/policy/explain/question";
export type { RunResult } from "../run/result";
export { parsePolicy, presetPolicy } from "./policy";
export type { JudgeOptions, ParsedPolicy, PolicyAction, PolicyVerdict } from "./policy";
export type { ScanFinding, ScanFindingType, ScanLanguage } from "../addons/scan/finding";
export { scanCode, type ScanOptions } from "./scan";

export { formatViolations } from "@/lib/events/violations";
export { auditedRun, type AuditedRun, type AuditedRunResult } from "./audited-run";
export type { AuditedRunOptions } from "./run-options";
export type { EventSink, SinkReport } from "./sink-feeder";
export { ViolationStore, type Violation } from "./violation-store";

export type { TextFinding } from "../addons/inspect/finding";
export { inspectText, type InspectOptions } from "./inspect";

export type { FileChange } from "@/lib/events/types";
export type { Snapshot } from "../addons/workspace/types";
export { Workspace } from "../addons/workspace/workspace";
export type { EnvironmentStatus } from "../backends/container/environment-status";
export { ContainerEnvironment } from "./environment";

export { ApiError } from "./client/api-error";
export { ConsoleClient, type ClientOptions } from "./client/client";
export type { ApiRoutes, Problem, Review, Run, StoredEvent } from "./client/routes.generated";
