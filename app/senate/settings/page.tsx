import type { ReactNode } from "react";
import { pageContext } from "@/app/page-support";
import { SETTINGS_PATH } from "@/components/paths";
import { CollectorTable } from "@/components/settings/collector-table";
import { InviteButton } from "@/components/settings/invite-button";
import { Part } from "@/components/settings/part";
import { RetentionButton } from "@/components/settings/retention-button";
import { RetentionFacts } from "@/components/settings/retention-facts";
import { SignInFacts } from "@/components/settings/sign-in-facts";
import { StorageFacts } from "@/components/settings/storage-facts";
import { NewTokenButton } from "@/components/settings/token-buttons";
import { TokenTable } from "@/components/settings/token-table";
import { UserTable } from "@/components/settings/user-table";
import { PageHeader } from "@/components/ui/page-header";
import { SendingOffNotice } from "@/components/webhooks/marks";
import { NewWebhookButton } from "@/components/webhooks/settings-dialog";
import { WebhookTable } from "@/components/webhooks/webhook-table";
import { describeSignIn } from "@/lib/console/access/auth/describe-sign-in";
import { listTokens } from "@/lib/console/access/tokens/list";
import { listUsers } from "@/lib/console/access/users/list";
import type { Context } from "@/lib/console/base/context";
import { runtime } from "@/lib/console/base/runtime";
import { getStorage } from "@/lib/console/operations/get-storage";
import { getRetention } from "@/lib/console/operations/retention/settings";
import { listCollectors } from "@/lib/console/runs/list-hosts";
import { listWebhooks } from "@/lib/console/webhooks/list";

async function Users({ ctx }: { ctx: Context }): Promise<ReactNode> {
  return <UserTable {...await listUsers(ctx)} ownId={ctx.actor.id} />;
}

async function Tokens({ ctx }: { ctx: Context }): Promise<ReactNode> {
  return <TokenTable {...await listTokens(ctx)} />;
}

async function Collectors({ ctx }: { ctx: Context }): Promise<ReactNode> {
  return <CollectorTable {...await listCollectors(ctx)} />;
}

async function Webhooks({ ctx }: { ctx: Context }): Promise<ReactNode> {
  return <WebhookTable {...await listWebhooks(ctx)} />;
}

export default async function SettingsPage(): Promise<ReactNode> {
  const ctx = await pageContext("admin", SETTINGS_PATH);
  const retention = await getRetention(ctx);
  return (
    <>
      <PageHeader title="Settings">
        Who and what may use this console, whom it notifies, and how long it keeps runs.
      </PageHeader>
      <div>
        <Part title="Users" lead="People join only by invitation." action={<InviteButton />}>
          <Users ctx={ctx} />
        </Part>
        <Part title="Tokens" lead="For collectors and scripts." action={<NewTokenButton />}>
          <Tokens ctx={ctx} />
        </Part>
        <Part
          title="Collectors"
          lead="The hosts that have sent runs. A collector is in contact only while it has a run to report."
        >
          <Collectors ctx={ctx} />
        </Part>
        <Part
          title="Webhooks"
          lead="Tell a chat channel or another system what happens here."
          action={<NewWebhookButton />}
        >
          {!runtime().webhookOutlet && <SendingOffNotice />}
          <Webhooks ctx={ctx} />
        </Part>
        <Part title="Storage" lead="What the database takes, and how much room is left.">
          <StorageFacts {...await getStorage(ctx, runtime().disk)} />
        </Part>
        <Part title="Retention" lead="How long runs are kept." action={<RetentionButton {...retention} />}>
          <RetentionFacts {...retention} />
        </Part>
        <Part title="Sign-in" lead="Set by the console's environment.">
          <SignInFacts {...describeSignIn(ctx)} />
        </Part>
      </div>
    </>
  );
}
