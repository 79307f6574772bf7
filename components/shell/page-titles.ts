const PRODUCT = "Sandbox Audit";

const TITLES = new Map([
  ["/senate/analyses", "Analyses"],
  ["/senate/analyses/[id]", "Analysis"],
  ["/senate/analyses/[id]/suggestion", "Suggested policy"],
  ["/senate/api", "API reference"],
  ["/senate/approvals", "Approvals"],
  ["/senate/approvals/[id]", "Request for approval"],
  ["/senate/assignments", "Assignments"],
  ["/senate/exceptions", "Exceptions"],
  ["/senate/exceptions/[id]", "Exception"],
  ["/senate/overview", "Overview"],
  ["/senate/policies", "Policies"],
  ["/senate/policies/[id]", "Policy"],
  ["/senate/reviews", "Reviews"],
  ["/senate/reviews/[id]", "Review task"],
  ["/senate/rollout", "Would have been quarantined"],
  ["/senate/runs", "Runs"],
  ["/senate/runs/[id]", "Run"],
  ["/senate/runs/import", "Import"],
  ["/senate/sandbox-audit", "Events"],
  ["/senate/settings", "Settings"],
  ["/senate/settings/webhooks/[id]", "Webhook"],
  ["/set-password", "Choose a password"],
  ["/setup", "Set up"],
  ["/sign-in", "Sign in"],
]);

export function titleOf(pathname: string): string {
  const title =
    TITLES.get(pathname) ??
    [...TITLES].find(([route]) => new RegExp(`^${route.replace("[id]", "[^/]+")}$`).test(pathname))?.[1];
  return title ? `${title} · ${PRODUCT}` : PRODUCT;
}
