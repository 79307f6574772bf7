// Written by `npm run generate:api` from the routes' schemas.
import type { EventKind, Severity } from "@/lib/events/types";

export type Problem = {
  type: string;
  title: string;
  status: number;
  detail: string;
  code:
    | "bad_request"
    | "unauthenticated"
    | "forbidden"
    | "not_found"
    | "method_not_allowed"
    | "timeout"
    | "conflict"
    | "too_large"
    | "unsupported"
    | "invalid"
    | "rate_limited"
    | "internal"
    | "unavailable";
} & { [key: string]: unknown };

export type StoredEvent = {
  id: number;
  analysis_id: string;
  run_id: string;
  host: string;
  mode: "enforce" | "dry-run";
  seq: number;
  ts: string;
  kind: EventKind;
  path_or_addr: string;
  severity: Severity;
  allowed: boolean;
  blocked: boolean;
  count: number;
  pid?: number;
  rule?: string;
  raw_detail?: { [key: string]: unknown };
};

export type Run = {
  id: string;
  analysis_id: string;
  status: "running" | "finished";
  command: string[];
  host: string;
  mode: "enforce" | "dry-run";
  labels: { [key: string]: string };
  isolation: string | null;
  home: string | null;
  scratch: string | null;
  collector_version: string | null;
  policy: { name: string; hash: string } | null;
  quarantine_at: Severity;
  started_at: string;
  finished_at: string | null;
  exit_code: number | null;
  outcome: ("completed" | "stopped" | "timed_out" | "refused" | "failed") | null;
  last_seq: number | null;
  event_count: number;
  review_id: string | null;
  incomplete: boolean;
  incomplete_reason: ("gap" | "silent" | "cut_short") | null;
  last_heard_at: string;
  updated_at: string;
};

export type Review = {
  id: string;
  analysis_id: string;
  run_id: string;
  severity: Severity;
  cause: StoredEvent | null;
  reason: string | null;
  group: string;
  revision: number;
  assignee: { id: string; name: string } | null;
  status: "open" | "closed";
  verdict: ("confirmed" | "benign" | "false_positive") | null;
  note: string | null;
  decided_by: string | null;
  decided_at: string | null;
  created_at: string;
  updated_at: string;
};

export type Exception = {
  kind: "read" | "write" | "program" | "host" | "address" | "unix_socket" | "listener" | "fanout" | "depth";
  target: string;
  id: string;
  status: "proposed" | "approved" | "declined" | "revoked" | "expired";
  policy: string;
  scope: "analysis" | "policy";
  analysis_id: string;
  analysis_status: "active" | "quarantined" | "rejected";
  review_id: string | null;
  approval_id: string | null;
  review_verdict: ("confirmed" | "benign" | "false_positive") | null;
  cause_severity: Severity | null;
  narrowest: string | null;
  opens: { target: string; severity: Severity; effect?: string }[];
  reason: string | null;
  expires_at: string | null;
  proposed_by: string;
  created_at: string;
  decided_by: string | null;
  decided_at: string | null;
  decision_note: string | null;
  revoked_by: string | null;
  revoked_at: string | null;
};

export type PolicyVersion = {
  name: string;
  version: number;
  hash: string;
  author: string | null;
  note: string | null;
  only_for: string | null;
  created_at: string | null;
  yaml: string;
  otherwise?: { version: number; yaml: string };
  assignments?: { label: string | null; host: string | null; policy: string }[];
};

export type ReplayReport = {
  newly_denied: number;
  newly_allowed: number;
  severity_raised: number;
  severity_lowered: number;
  runs: number;
  events: number;
  would_quarantine: {
    runs: number;
    enforced: number;
    dry_runs: number;
    examples: {
      run_id: string;
      analysis_id: string;
      host: string;
      mode: "enforce" | "dry-run";
      started_at: string;
      cause: { kind: EventKind; target: string; severity: Severity };
    }[];
  };
  would_spare: {
    runs: number;
    enforced: number;
    dry_runs: number;
    examples: {
      run_id: string;
      analysis_id: string;
      host: string;
      mode: "enforce" | "dry-run";
      started_at: string;
      cause: { kind: EventKind; target: string; severity: Severity };
    }[];
  };
  would_not_enforce: number;
  changes: {
    change: "denied" | "allowed" | "raised" | "lowered";
    rule: string;
    entry: string | null;
    count: number;
    runs: number;
    targets: {
      kind: EventKind;
      target: string;
      severity: Severity;
      recorded_severity: Severity;
      count: number;
      runs: number;
      examples: {
        run_id: string;
        analysis_id: string;
        host: string;
        mode: "enforce" | "dry-run";
        started_at: string;
      }[];
    }[];
  }[];
  unjudged: {
    reason:
      | "cut_short"
      | "unfinished"
      | "incomplete"
      | "sampled"
      | "policy_unreadable"
      | "run_unreadable"
      | "folded"
      | "address_unknown"
      | "name_unknown"
      | "redacted"
      | "link"
      | "context_missing"
      | "not_reproduced"
      | "no_policy_meaning";
    message: string;
    count: number;
    runs: number;
    examples: {
      run_id: string;
      analysis_id: string;
      host: string;
      mode: "enforce" | "dry-run";
      started_at: string;
      target?: string;
    }[];
  }[];
};

export type Suggestion = {
  yaml: string;
  runs: number;
  events: number;
  left_out: {
    kind: EventKind;
    target: string;
    severity: Severity;
    reason: "severe" | "blocked" | "too_broad" | "unnameable" | "built_in" | "too_many";
    count: number;
  }[];
  left_out_unlisted: number;
  denied: { kind: EventKind; target: string; count: number; choice: string; granted: boolean }[];
  notes: string[];
};

export type ReviewWithRerun = {
  id: string;
  analysis_id: string;
  run_id: string;
  severity: Severity;
  cause: StoredEvent | null;
  reason: string | null;
  group: string;
  revision: number;
  assignee: { id: string; name: string } | null;
  status: "open" | "closed";
  verdict: ("confirmed" | "benign" | "false_positive") | null;
  note: string | null;
  decided_by: string | null;
  decided_at: string | null;
  created_at: string;
  updated_at: string;
  rerun: {
    stopped_again: boolean;
    causes: {
      event: StoredEvent;
      severity: Severity;
      policy: string | null;
      home: string | null;
      scratch: string | null;
      allowance: {
        kind:
          "read" | "write" | "program" | "host" | "address" | "unix_socket" | "listener" | "fanout" | "depth";
        target: string;
      } | null;
      refusal: string | null;
      scopes: ("analysis" | "policy")[];
      proposed_id: string | null;
    }[];
    has_more: boolean;
  } | null;
};

export type User = {
  id: string;
  name: string;
  email: string;
  role: "admin" | "reviewer" | "reader";
  status: "invited" | "active" | "disabled";
  created_at: string;
};

export type Analysis = {
  id: string;
  status: "active" | "quarantined" | "rejected";
  created_at: string;
  updated_at: string;
};

export type Webhook = {
  id: string;
  name: string;
  masked_url: string;
  format: "standard" | "slack";
  events: (
    "analysis.quarantined" | "review.decided" | "exception.approved" | "run.incomplete" | "approval.requested"
  )[];
  enabled: boolean;
  allow_internal: boolean;
  old_secret_expires_at: string | null;
  paused_until: string | null;
  pending_deliveries: number;
  failed_deliveries: number;
  last_attempt: {
    at: string;
    duration_ms: number;
    result: "delivered" | "rejected" | "unreachable" | "timeout" | "refused";
    status: number | null;
    error: string | null;
    reply: string | null;
  } | null;
  created_at: string;
};

export type Delivery = {
  id: string;
  type: string;
  summary: string;
  status: "pending" | "delivered" | "failed";
  body: string;
  attempts: {
    at: string;
    duration_ms: number;
    result: "delivered" | "rejected" | "unreachable" | "timeout" | "refused";
    status: number | null;
    error: string | null;
    reply: string | null;
  }[];
  next_attempt_at: string | null;
  created_at: string;
};

export interface ApiRoutes {
  /** Check that the console and its database answer. */
  "GET /api/health": { input: unknown; reply: { status: "ok" } };
  /** Get this replica's Prometheus metrics. */
  "GET /api/metrics": { input: unknown };
  /** Get this API's OpenAPI document. */
  "GET /api/openapi.json": { input: unknown; reply: { [key: string]: unknown } };
  /** Get the JSON Schema of a policy. */
  "GET /api/policy.schema.json": { input: unknown; reply: { [key: string]: unknown } };
  /** List analyses. */
  "GET /api/senate/analyses": {
    input: {
      query?: {
        q?: string;
        status?: ("active" | "quarantined" | "rejected")[];
        updated_since?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: { analyses: Analysis[]; next_cursor: string | null };
  };
  /** Get the status of an analysis. */
  "GET /api/senate/analyses/{id}": { input: { params: { id: string | number } }; reply: Analysis };
  /** Quarantine an analysis. */
  "POST /api/senate/analyses/{id}/quarantine": {
    input: { params: { id: string | number }; body: { reason: string; severity?: Severity } };
    reply: Review;
  };
  /** Suggest the least policy for an analysis's newest runs. */
  "GET /api/senate/analyses/{id}/suggestion": {
    input: { params: { id: string | number }; query?: { grant?: string | string[] } };
    reply: Suggestion;
  };
  /** List requests for approval. */
  "GET /api/senate/approvals": {
    input: {
      query?: {
        status?: ("pending" | "allowed" | "denied" | "expired" | "withdrawn")[];
        analysis_id?: string;
        run_id?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: {
      approvals: {
        id: string;
        status: "pending" | "allowed" | "denied" | "expired" | "withdrawn";
        kind: "host" | "read" | "write" | "program";
        op: string | null;
        target: string;
        targets: string[];
        address: string | null;
        analysis_id: string;
        run_id: string;
        host: string;
        command: string[];
        pid: number | null;
        program: string | null;
        argv: string[] | null;
        lead_up: {
          kind: EventKind;
          path_or_addr: string;
          allowed: boolean;
          blocked: boolean;
          raw_detail?: unknown;
        }[];
        created_at: string;
        expires_at: string;
        decision: ("allow_once" | "allow_run" | "deny") | null;
        note: string | null;
        decided_by: string | null;
        decided_at: string | null;
      }[];
      next_cursor: string | null;
    };
  };
  /** Ask for approval. */
  "POST /api/senate/approvals": {
    input: {
      body: {
        id: string;
        run_id: string;
        analysis_id: string;
        host: string;
        command: string[];
        kind: "host" | "read" | "write" | "program";
        op?: string;
        targets: string[];
        address?: string;
        pid?: number;
        program?: string;
        argv?: string[];
        lead_up?: {
          kind: EventKind;
          path_or_addr: string;
          allowed: boolean;
          blocked: boolean;
          raw_detail?: {
            program?: string;
            op?: string;
            argv?: string[];
            method?: string;
            url_path?: string;
            message?: string;
          };
        }[];
        timeout_ms: number;
      };
    };
    reply: {
      id: string;
      status: "pending" | "allowed" | "denied" | "expired" | "withdrawn";
      kind: "host" | "read" | "write" | "program";
      op: string | null;
      target: string;
      targets: string[];
      address: string | null;
      analysis_id: string;
      run_id: string;
      host: string;
      command: string[];
      pid: number | null;
      program: string | null;
      argv: string[] | null;
      lead_up: {
        kind: EventKind;
        path_or_addr: string;
        allowed: boolean;
        blocked: boolean;
        raw_detail?: unknown;
      }[];
      created_at: string;
      expires_at: string;
      decision: ("allow_once" | "allow_run" | "deny") | null;
      note: string | null;
      decided_by: string | null;
      decided_at: string | null;
    };
  };
  /** Get a request for approval. */
  "GET /api/senate/approvals/{id}": {
    input: { params: { id: string | number } };
    reply: {
      id: string;
      status: "pending" | "allowed" | "denied" | "expired" | "withdrawn";
      kind: "host" | "read" | "write" | "program";
      op: string | null;
      target: string;
      targets: string[];
      address: string | null;
      analysis_id: string;
      run_id: string;
      host: string;
      command: string[];
      pid: number | null;
      program: string | null;
      argv: string[] | null;
      lead_up: {
        kind: EventKind;
        path_or_addr: string;
        allowed: boolean;
        blocked: boolean;
        raw_detail?: unknown;
      }[];
      created_at: string;
      expires_at: string;
      decision: ("allow_once" | "allow_run" | "deny") | null;
      note: string | null;
      decided_by: string | null;
      decided_at: string | null;
    };
  };
  /** Answer a request for approval. */
  "POST /api/senate/approvals/{id}/decision": {
    input: {
      params: { id: string | number };
      body: { decision: "allow_once" | "allow_run" | "deny"; note?: string | null };
    };
    reply: {
      id: string;
      status: "pending" | "allowed" | "denied" | "expired" | "withdrawn";
      kind: "host" | "read" | "write" | "program";
      op: string | null;
      target: string;
      targets: string[];
      address: string | null;
      analysis_id: string;
      run_id: string;
      host: string;
      command: string[];
      pid: number | null;
      program: string | null;
      argv: string[] | null;
      lead_up: {
        kind: EventKind;
        path_or_addr: string;
        allowed: boolean;
        blocked: boolean;
        raw_detail?: unknown;
      }[];
      created_at: string;
      expires_at: string;
      decision: ("allow_once" | "allow_run" | "deny") | null;
      note: string | null;
      decided_by: string | null;
      decided_at: string | null;
    };
  };
  /** Withdraw a request for approval. */
  "POST /api/senate/approvals/{id}/withdraw": {
    input: { params: { id: string | number } };
    reply: {
      id: string;
      status: "pending" | "allowed" | "denied" | "expired" | "withdrawn";
      kind: "host" | "read" | "write" | "program";
      op: string | null;
      target: string;
      targets: string[];
      address: string | null;
      analysis_id: string;
      run_id: string;
      host: string;
      command: string[];
      pid: number | null;
      program: string | null;
      argv: string[] | null;
      lead_up: {
        kind: EventKind;
        path_or_addr: string;
        allowed: boolean;
        blocked: boolean;
        raw_detail?: unknown;
      }[];
      created_at: string;
      expires_at: string;
      decision: ("allow_once" | "allow_run" | "deny") | null;
      note: string | null;
      decided_by: string | null;
      decided_at: string | null;
    };
  };
  /** List the assignments of policies. */
  "GET /api/senate/assignments": {
    input: unknown;
    reply: {
      assignments: {
        id: string;
        label: string | null;
        host: string | null;
        policy: string;
        author: string;
        created_at: string;
      }[];
    };
  };
  /** Assign a policy to a label or a host. */
  "POST /api/senate/assignments": {
    input: { body: { label?: string | null; host?: string | null; policy: string } };
    reply: {
      id: string;
      label: string | null;
      host: string | null;
      policy: string;
      author: string;
      created_at: string;
    };
  };
  /** Remove an assignment. */
  "DELETE /api/senate/assignments/{id}": {
    input: { params: { id: string | number } };
    reply: {
      id: string;
      label: string | null;
      host: string | null;
      policy: string;
      author: string;
      created_at: string;
    };
  };
  /** See what a change of assignment would have done to stored runs. */
  "POST /api/senate/assignments/preview": {
    input: { body: { label?: string | null; host?: string | null; policy: string | null } };
    reply: ReplayReport;
  };
  /** List collectors by host. */
  "GET /api/senate/collectors": {
    input: unknown;
    reply: {
      collectors: {
        host: string;
        version: string | null;
        last_contact_at: string;
        token_name: string | null;
        token_revoked: boolean;
      }[];
      total: number;
    };
  };
  /** List exceptions. */
  "GET /api/senate/exceptions": {
    input: {
      query?: {
        status?: ("proposed" | "approved" | "declined" | "revoked" | "expired")[];
        policy?: string;
        analysis_id?: string;
        review_id?: string;
        approval_id?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: { exceptions: Exception[]; next_cursor: string | null };
  };
  /** Propose an exception. */
  "POST /api/senate/exceptions": {
    input: {
      body: {
        review_id?: string;
        approval_id?: string;
        kind:
          "read" | "write" | "program" | "host" | "address" | "unix_socket" | "listener" | "fanout" | "depth";
        target: string;
        policy?: string | null;
        scope?: "analysis" | "policy";
        expires_at?: string | null;
        reason: string;
      };
    };
    reply: Exception;
  };
  /** Get an exception. */
  "GET /api/senate/exceptions/{id}": { input: { params: { id: string | number } }; reply: Exception };
  /** Approve an exception. */
  "POST /api/senate/exceptions/{id}/approve": {
    input: { params: { id: string | number }; body: { note?: string | null } };
    reply: Exception;
  };
  /** Decline an exception. */
  "POST /api/senate/exceptions/{id}/decline": {
    input: { params: { id: string | number }; body: { note: string } };
    reply: Exception;
  };
  /** See what an exception would have done to the stored runs that it covers. */
  "GET /api/senate/exceptions/{id}/replay": {
    input: { params: { id: string | number } };
    reply: ReplayReport;
  };
  /** Revoke an exception. */
  "POST /api/senate/exceptions/{id}/revoke": {
    input: { params: { id: string | number }; body: { note?: string | null } };
    reply: Exception;
  };
  /** List the exceptions that a run would be under. */
  "GET /api/senate/exceptions/active": {
    input: { query: { policy: string; source: "preset" | "console" | "file"; analysis_id?: string } };
    reply: {
      exceptions: {
        id: string;
        kind:
          "read" | "write" | "program" | "host" | "address" | "unix_socket" | "listener" | "fanout" | "depth";
        target: string;
        expires_at: string | null;
      }[];
      policy_wide: string[];
    };
  };
  /** Get the console's identity, and the analyses that may not run. */
  "GET /api/senate/holds": {
    input: { query?: { version?: string } };
    reply: {
      console_id: string;
      version: string;
      held: { quarantined: string[]; rejected: string[] } | null;
    };
  };
  /** List policies and presets. */
  "GET /api/senate/policies": {
    input: unknown;
    reply: {
      policies: {
        name: string;
        version: number;
        hash: string;
        author: string | null;
        note: string | null;
        only_for: string | null;
        created_at: string | null;
        preset: boolean;
        runs_last_week: number;
        last_run_at: string | null;
      }[];
    };
  };
  /** Get a policy's current version. */
  "GET /api/senate/policies/{id}": {
    input: { params: { id: string | number }; query?: { trials?: boolean } };
    reply: PolicyVersion;
  };
  /** Save a new version of a policy. */
  "PUT /api/senate/policies/{id}": {
    input: {
      params: { id: string | number };
      body: { yaml: string; base_version: number; note?: string | null; only_for?: string | null };
    };
    reply: PolicyVersion;
  };
  /** See what a draft would have done to a policy's stored runs. */
  "POST /api/senate/policies/{id}/replay": {
    input: { params: { id: string | number }; body: { yaml: string } };
    reply: ReplayReport;
  };
  /** Save an earlier version's text as a new version. */
  "POST /api/senate/policies/{id}/rollback": {
    input: {
      params: { id: string | number };
      body: { base_version: number; note?: string | null; only_for?: string | null; version: number };
    };
    reply: PolicyVersion;
  };
  /** List a policy's versions. */
  "GET /api/senate/policies/{id}/versions": {
    input: { params: { id: string | number }; query?: { limit?: number; cursor?: string } };
    reply: {
      versions: {
        name: string;
        version: number;
        hash: string;
        author: string | null;
        note: string | null;
        only_for: string | null;
        created_at: string | null;
      }[];
      next_cursor: string | null;
    };
  };
  /** Get one version of a policy. */
  "GET /api/senate/policies/{id}/versions/{version}": {
    input: { params: { id: string | number; version: string | number } };
    reply: PolicyVersion;
  };
  /** List review tasks. */
  "GET /api/senate/reviews": {
    input: {
      query?: {
        analysis_id?: string;
        status?: ("open" | "closed")[];
        assignee?: string;
        verdict?: "confirmed" | "benign" | "false_positive";
        decided_since?: string;
        updated_since?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: { reviews: Review[]; next_cursor: string | null };
  };
  /** Get a review task. */
  "GET /api/senate/reviews/{id}": { input: { params: { id: string | number } }; reply: ReviewWithRerun };
  /** Assign a review task. */
  "POST /api/senate/reviews/{id}/assign": {
    input: {
      params: { id: string | number };
      query?: { seen?: string };
      body: { assignee_id: string | null };
    };
    reply: Review;
  };
  /** Claim a review task. */
  "POST /api/senate/reviews/{id}/claim": {
    input: { params: { id: string | number }; query?: { seen?: string } };
    reply: Review;
  };
  /** Comment on a review task. */
  "POST /api/senate/reviews/{id}/comments": {
    input: { params: { id: string | number }; query?: { seen?: string }; body: { note: string } };
    reply: Review;
  };
  /** Get a review task's history. */
  "GET /api/senate/reviews/{id}/history": {
    input: { params: { id: string | number } };
    reply: {
      history: {
        note?: string | null;
        verdict?: "confirmed" | "benign" | "false_positive";
        together?: number;
        exception?: {
          kind:
            | "read"
            | "write"
            | "program"
            | "host"
            | "address"
            | "unix_socket"
            | "listener"
            | "fanout"
            | "depth";
          target: string;
          id: string;
        };
        assignee?: string;
        run_id?: string;
        seq?: number;
        revision?: number;
        id: number;
        action: string;
        actor: string;
        created_at: string;
      }[];
    };
  };
  /** Withdraw a verdict. */
  "POST /api/senate/reviews/{id}/reopen": {
    input: { params: { id: string | number }; query?: { seen?: string } };
    reply: Review;
  };
  /** Decide a review task. */
  "POST /api/senate/reviews/{id}/verdict": {
    input: {
      params: { id: string | number };
      body: {
        verdict: "confirmed" | "benign" | "false_positive";
        note?: string | null;
        revision?: number | null;
      };
    };
    reply: ReviewWithRerun;
  };
  /** List who can be given a review task. */
  "GET /api/senate/reviews/assignees": {
    input: unknown;
    reply: { assignees: { id: string; name: string }[] };
  };
  /** Decide tasks with the same cause together. */
  "POST /api/senate/reviews/verdicts": {
    input: {
      body: {
        verdict: "confirmed" | "benign" | "false_positive";
        note?: string | null;
        tasks: { id: string; revision?: number | null }[];
      };
    };
    reply: { reviews: ReviewWithRerun[] };
  };
  /** Group the dry runs that would have been quarantined. */
  "GET /api/senate/rollout": {
    input: { query?: { host?: string; label?: string[]; since?: string; until?: string; policy?: string } };
    reply: {
      dry_runs: number;
      would_quarantine: number;
      clean: number;
      clean_with_denials: number;
      unfinished: number;
      causes: {
        kind: EventKind;
        target: string;
        severity: Severity;
        key: string;
        rule: string | null;
        runs: number;
        analyses: number;
        hosts: number;
        first_seen: string;
        last_seen: string;
        examples: {
          run_id: string;
          analysis_id: string;
          host: string;
          mode: "enforce" | "dry-run";
          started_at: string;
        }[];
      }[];
      more_causes: boolean;
      hosts: {
        dry_runs: number;
        would_quarantine: number;
        clean: number;
        clean_with_denials: number;
        unfinished: number;
        host: string;
        last_run_at: string;
      }[];
      counted_since: string | null;
    };
  };
  /** List runs. */
  "GET /api/senate/runs": {
    input: {
      query?: {
        analysis_id?: string;
        host?: string;
        label?: string[];
        since?: string;
        until?: string;
        status?: (
          "running" | "finished" | "completed" | "stopped" | "timed_out" | "refused" | "failed" | "incomplete"
        )[];
        updated_since?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: { runs: Run[]; next_cursor: string | null };
  };
  /** Get a run with its policy and resource figures. */
  "GET /api/senate/runs/{id}": {
    input: { params: { id: string | number } };
    reply: {
      id: string;
      analysis_id: string;
      status: "running" | "finished";
      command: string[];
      host: string;
      mode: "enforce" | "dry-run";
      labels: { [key: string]: string };
      isolation: string | null;
      home: string | null;
      scratch: string | null;
      collector_version: string | null;
      policy: {
        name: string;
        hash: string;
        yaml: string;
        source: ("preset" | "console" | "file") | null;
        version: number | null;
        assignment?: string;
      } | null;
      quarantine_at: Severity;
      started_at: string;
      finished_at: string | null;
      exit_code: number | null;
      outcome: ("completed" | "stopped" | "timed_out" | "refused" | "failed") | null;
      last_seq: number | null;
      event_count: number;
      review_id: string | null;
      incomplete: boolean;
      incomplete_reason: ("gap" | "silent" | "cut_short") | null;
      last_heard_at: string;
      updated_at: string;
      analysis_status: "active" | "quarantined" | "rejected";
      exceptions: {
        id: string;
        kind:
          "read" | "write" | "program" | "host" | "address" | "unix_socket" | "listener" | "fanout" | "depth";
        target: string;
        expires_at: string | null;
      }[];
      resources: {
        peak_rss_bytes: number;
        cpu_seconds: number;
        read_bytes: number;
        write_bytes: number;
        peak_processes: number;
        peak_open_files: number;
        peak_sockets: number;
        samples: { at_ms: number; rss_bytes: number; cpu_percent: number; processes: number }[];
      } | null;
      rejected_events: number;
      missing_events: number;
    };
  };
  /** Download a sealed run's evidence. */
  "GET /api/senate/runs/{id}/bundle": { input: { params: { id: string | number } } };
  /** Get a run's entry script and output. */
  "GET /api/senate/runs/{id}/capture": {
    input: { params: { id: string | number } };
    reply: {
      entry_script: { path: string; text: string; truncated: boolean } | null;
      output_tail: string | null;
    };
  };
  /** Get what a run changed in its scratch folder. */
  "GET /api/senate/runs/{id}/changes": {
    input: { params: { id: string | number } };
    reply: {
      changes: {
        before: string;
        after: string | null;
        kept: boolean;
        added: number;
        modified: number;
        deleted: number;
        files: {
          path: string;
          change: "added" | "modified" | "deleted";
          type: "file" | "folder" | "link" | "fifo" | "special" | "unknown";
          size?: number;
          note?: string;
          diff?: string;
        }[];
      } | null;
    };
  };
  /** List a run's events in order. */
  "GET /api/senate/runs/{id}/events": {
    input: {
      params: { id: string | number };
      query?: { from?: number; to?: number; pid?: number; target_of?: number };
    };
    reply: { events: StoredEvent[]; next_from: number | null };
  };
  /** Check a run against its seal. */
  "GET /api/senate/runs/{id}/seal": {
    input: { params: { id: string | number } };
    reply: {
      status: "intact" | "broken" | "unknown_key" | "pending" | "unsealed";
      message: string;
      key_id: string | null;
      sealed_at: string | null;
      events: number | null;
    };
  };
  /** Suggest the least policy for a run. */
  "GET /api/senate/runs/{id}/suggestion": {
    input: { params: { id: string | number }; query?: { grant?: string | string[] } };
    reply: Suggestion;
  };
  /** List events, newest first. */
  "GET /api/senate/sandbox-audit/events": {
    input: {
      query?: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
        limit?: number;
        cursor?: string;
      };
    };
    reply: { events: StoredEvent[]; next_cursor: string | null };
  };
  /** Store a batch of events. */
  "POST /api/senate/sandbox-audit/events": {
    input: {
      body: {
        run: {
          id: string;
          analysis_id: string;
          command: string[];
          host: string;
          mode: "enforce" | "dry-run";
          started_at: string;
          policy?: {
            name: string;
            hash: string;
            yaml: string;
            source?: ("preset" | "console" | "file") | null;
            version?: number | null;
            assignment?: string | null;
          } | null;
          exceptions?:
            | {
                id: string;
                kind:
                  | "read"
                  | "write"
                  | "program"
                  | "host"
                  | "address"
                  | "unix_socket"
                  | "listener"
                  | "fanout"
                  | "depth";
                target: string;
                expires_at: string | null;
              }[]
            | null;
          facts?: {
            privateFolder?: string;
            jobHome?: string;
            privateTemporary?: { folders: string[]; shared: string[] };
            temporaryFolder?: string;
            granted?: { read: string[]; write: string[] };
            found?: {
              path: string;
              group: "system" | "toolchains" | "program" | "repository";
              why: string;
            }[];
            repository?: { workTree: string; commonFolder: string; isWritable: boolean };
            withheld?: string[];
            writableFiles?: string[];
            hasImage?: boolean;
            withheldVariables?: string[];
            moved?: { [key: string]: string };
            cores: number;
            hidden: string[];
            sealed: string[];
            protectedTargets?: string[];
            stdio: { path: string; writable: boolean }[];
            aliases: { [key: string]: string[] };
            matches?: { [key: string]: string[] };
            exceptionLinks?: { [key: string]: string };
            localAddresses: string[];
            console?: { host: string; port: number };
          } | null;
          quarantine_at?: Severity | null;
          isolation?: string | null;
          home?: string | null;
          scratch?: string | null;
          labels?: { [key: string]: string } | null;
          collector_version?: string | null;
          finished_at?: string | null;
          cut_short?: boolean | null;
          exit_code?: number | null;
          last_seq?: number | null;
          outcome?: ("completed" | "stopped" | "timed_out" | "refused" | "failed") | null;
          resources?: {
            peak_rss_bytes: number;
            cpu_seconds: number;
            read_bytes: number;
            write_bytes: number;
            peak_processes: number;
            peak_open_files: number;
            peak_sockets: number;
            samples: { at_ms: number; rss_bytes: number; cpu_percent: number; processes: number }[];
          } | null;
          entry_script?: { path: string; text: string; truncated?: boolean } | null;
          output_tail?: string | null;
          changes?: {
            before: string;
            after: string | null;
            kept: boolean;
            added: number;
            modified: number;
            deleted: number;
            files: {
              path: string;
              change: "added" | "modified" | "deleted";
              type: "file" | "folder" | "link" | "fifo" | "special" | "unknown";
              size?: number;
              note?: string;
              diff?: string;
            }[];
          } | null;
        };
        events: {
          seq: number;
          ts: string;
          kind: EventKind;
          path_or_addr: string;
          severity: Severity;
          allowed: boolean;
          blocked: boolean;
          count?: number | null;
          pid?: number | null;
          rule?: string | null;
          raw_detail?: unknown;
        }[];
      };
    };
    reply: {
      accepted: number;
      duplicates: number;
      rejected: { index: number; message: string }[];
      analysis_status: "active" | "quarantined" | "rejected";
      holds_version?: string;
      review_id?: string | null;
    };
  };
  /** Poll for every event exactly once. */
  "GET /api/senate/sandbox-audit/events/feed": {
    input: {
      query?: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
        after?: string;
        limit?: number;
      };
    };
    reply: { events: StoredEvent[]; cursor: string };
  };
  /** Export events. */
  "GET /api/senate/sandbox-audit/export": {
    input: {
      query?: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
        format?: "csv" | "jsonl" | "ocsf";
        bom?: boolean;
      };
    };
  };
  /** Group events by target or rule. */
  "GET /api/senate/sandbox-audit/groups": {
    input: {
      query: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
        by: "target" | "rule";
        limit?: number;
      };
    };
    reply: {
      groups: {
        key: string;
        severity: Severity;
        kinds: EventKind[];
        count: number;
        blocked_count: number;
        runs: number;
        last_seen: string;
      }[];
      group_count: number;
      exact: boolean;
    };
  };
  /** List the digests of an analysis's imports. */
  "GET /api/senate/sandbox-audit/imports": {
    input: { query: { analysis_id: string } };
    reply: { imports: { digest: string; events: number; skipped: number; dry_run: boolean }[] };
  };
  /** Import another tool's events. */
  "POST /api/senate/sandbox-audit/imports": {
    input: {
      query: {
        analysis_id: string;
        format?: "jsonl" | "goccia" | "koda" | "violations" | "assay" | "tetragon" | "falco";
        name?: string;
        policy?: string;
        dry_run?: boolean;
        observed_only?: boolean;
        host?: string;
        home?: string;
        scratch?: string;
      };
      upload: string | Uint8Array | AsyncIterable<string | Uint8Array>;
    };
    reply: {
      format: "jsonl" | "goccia" | "koda" | "violations" | "assay" | "tetragon" | "falco";
      events: number;
      added: number;
      duplicates: number;
      by_severity: { [key: string]: number };
      bad_line_count: number;
      bad_lines: { line: number; message: string }[];
      notes: string[];
      run_count: number;
      runs: { id: string; host: string; events: number }[];
      review_id: string | null;
      analysis_status: "active" | "quarantined" | "rejected";
    };
  };
  /** Count attempts by time and by facet. */
  "GET /api/senate/sandbox-audit/overview": {
    input: {
      query?: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
      };
    };
    reply: {
      total: number;
      by_severity: { [key: string]: number };
      by_kind: { [key: string]: number };
      blocked_count: number;
      quarantined_analyses: number;
      exact: boolean;
      histogram: { since: string; until: string; by_severity: { [key: string]: number } }[];
      facets: {
        [key: string]: { values: { value: string; count: number }[]; omitted: number; exact: boolean };
      };
    };
  };
  /** Count attempts. */
  "GET /api/senate/sandbox-audit/summary": {
    input: {
      query?: {
        analysis_id?: string;
        run_id?: string;
        severity?: Severity[];
        kind?: EventKind[];
        blocked?: boolean;
        host?: string;
        mode?: "enforce" | "dry-run";
        label?: string[];
        q?: string;
        target?: string;
        rule?: string;
        since?: string;
        until?: string;
      };
    };
    reply: {
      total: number;
      by_severity: { [key: string]: number };
      by_kind: { [key: string]: number };
      blocked_count: number;
      quarantined_analyses: number;
      runs: { total: number; by_outcome: { [key: string]: number } };
    };
  };
  /** List the public keys that seals are checked with. */
  "GET /api/senate/seal-keys": {
    input: unknown;
    reply: { keys: { key_id: string; public_key: string; signs: boolean }[] };
  };
  /** Get how long runs are kept. */
  "GET /api/senate/settings/retention": { input: unknown; reply: { days: number | null } };
  /** Set how long runs are kept. */
  "PUT /api/senate/settings/retention": {
    input: { body: { days: number | null } };
    reply: { days: number | null };
  };
  /** Count what a retention period would remove now. */
  "GET /api/senate/settings/retention/preview": {
    input: { query: { days: number } };
    reply: { runs: number; events: number };
  };
  /** Get the database's size, and the room left on its disk. */
  "GET /api/senate/settings/storage": {
    input: unknown;
    reply: {
      state: "ok" | "low" | "full";
      database_bytes: number;
      free_bytes: number | null;
      total_bytes: number | null;
    };
  };
  /** List API tokens. */
  "GET /api/senate/tokens": {
    input: unknown;
    reply: {
      tokens: {
        id: string;
        name: string;
        role: "admin" | "reviewer" | "reader" | "collector";
        created_at: string;
        last_used_at: string | null;
        revoked_at: string | null;
        created_by: string | null;
      }[];
    };
  };
  /** Create an API token. */
  "POST /api/senate/tokens": {
    input: { body: { name: string; role: "admin" | "reviewer" | "reader" | "collector" } };
    reply: { id: string; name: string; role: "admin" | "reviewer" | "reader" | "collector"; token: string };
  };
  /** Revoke an API token. */
  "DELETE /api/senate/tokens/{id}": {
    input: { params: { id: string | number } };
    reply: {
      id: string;
      name: string;
      role: "admin" | "reviewer" | "reader" | "collector";
      created_at: string;
      last_used_at: string | null;
      revoked_at: string | null;
    };
  };
  /** List users. */
  "GET /api/senate/users": { input: unknown; reply: { users: User[] } };
  /** Invite a user. */
  "POST /api/senate/users": {
    input: { body: { name: string; email: string; role: "admin" | "reviewer" | "reader" } };
    reply: { user: User; link: string; expires_at: string };
  };
  /** Change a user's role, or disable or enable them. */
  "PATCH /api/senate/users/{id}": {
    input: {
      params: { id: string | number };
      body: { role?: "admin" | "reviewer" | "reader"; disabled?: boolean };
    };
    reply: User;
  };
  /** Make a one-time link that sets a user's password. */
  "POST /api/senate/users/{id}/password-link": {
    input: { params: { id: string | number } };
    reply: { user: User; link: string; expires_at: string };
  };
  /** List webhooks. */
  "GET /api/senate/webhooks": { input: unknown; reply: { webhooks: Webhook[] } };
  /** Add a webhook. */
  "POST /api/senate/webhooks": {
    input: {
      body: {
        name: string;
        url: string;
        format?: "standard" | "slack";
        events?: (
          | "analysis.quarantined"
          | "review.decided"
          | "exception.approved"
          | "run.incomplete"
          | "approval.requested"
        )[];
        enabled?: boolean;
        allow_internal?: boolean;
      };
    };
    reply: {
      id: string;
      name: string;
      masked_url: string;
      format: "standard" | "slack";
      events: (
        | "analysis.quarantined"
        | "review.decided"
        | "exception.approved"
        | "run.incomplete"
        | "approval.requested"
      )[];
      enabled: boolean;
      allow_internal: boolean;
      old_secret_expires_at: string | null;
      paused_until: string | null;
      pending_deliveries: number;
      failed_deliveries: number;
      last_attempt: {
        at: string;
        duration_ms: number;
        result: "delivered" | "rejected" | "unreachable" | "timeout" | "refused";
        status: number | null;
        error: string | null;
        reply: string | null;
      } | null;
      created_at: string;
      secret: string;
    };
  };
  /** Get a webhook. */
  "GET /api/senate/webhooks/{id}": { input: { params: { id: string | number } }; reply: Webhook };
  /** Change, disable or enable a webhook. */
  "PATCH /api/senate/webhooks/{id}": {
    input: {
      params: { id: string | number };
      body: {
        name?: string;
        url?: string;
        format?: "standard" | "slack";
        events?: (
          | "analysis.quarantined"
          | "review.decided"
          | "exception.approved"
          | "run.incomplete"
          | "approval.requested"
        )[];
        enabled?: boolean;
        allow_internal?: boolean;
      };
    };
    reply: Webhook;
  };
  /** Remove a webhook and its deliveries. */
  "DELETE /api/senate/webhooks/{id}": { input: { params: { id: string | number } }; reply: Webhook };
  /** List a webhook's deliveries. */
  "GET /api/senate/webhooks/{id}/deliveries": {
    input: {
      params: { id: string | number };
      query?: { status?: "pending" | "delivered" | "failed"; limit?: number; cursor?: string };
    };
    reply: { deliveries: Delivery[]; next_cursor: string | null };
  };
  /** Send one delivery again. */
  "POST /api/senate/webhooks/{id}/deliveries/{delivery}/redeliver": {
    input: { params: { id: string | number; delivery: string | number } };
    reply: { queued: number };
  };
  /** Send again all that a webhook has missed. */
  "POST /api/senate/webhooks/{id}/redeliver": {
    input: { params: { id: string | number }; body: { since?: string } };
    reply: { queued: number };
  };
  /** Replace a webhook's signing secret. */
  "POST /api/senate/webhooks/{id}/secret": {
    input: { params: { id: string | number }; body: { overlap_hours?: number } };
    reply: {
      id: string;
      name: string;
      masked_url: string;
      format: "standard" | "slack";
      events: (
        | "analysis.quarantined"
        | "review.decided"
        | "exception.approved"
        | "run.incomplete"
        | "approval.requested"
      )[];
      enabled: boolean;
      allow_internal: boolean;
      old_secret_expires_at: string | null;
      paused_until: string | null;
      pending_deliveries: number;
      failed_deliveries: number;
      last_attempt: {
        at: string;
        duration_ms: number;
        result: "delivered" | "rejected" | "unreachable" | "timeout" | "refused";
        status: number | null;
        error: string | null;
        reply: string | null;
      } | null;
      created_at: string;
      secret: string;
    };
  };
  /** Send a test to a webhook. */
  "POST /api/senate/webhooks/{id}/test": { input: { params: { id: string | number } }; reply: Delivery };
}
