import { CircleCheck, CircleHelp, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Evidence } from "@/lib/console/reviews/evidence";
import type { Contact, Exposure, Gap } from "@/lib/console/reviews/exposure";
import { counted } from "@/lib/text/counted";
import { formatBytes } from "../format";
import { Code } from "../ui/code";
import { Answer, EventLines } from "./answer";

const CONTACTS_SHOWN = 4;

const GAPS: Record<Gap, string> = {
  unfinished: "A run has not reported its end, so more may come.",
  events_missing: "Some events have not arrived, or were refused as invalid.",
  length_unknown: "The sender did not say how many events there were.",
  collector_failed: "The collector failed.",
  degraded: "A run had less protection than was asked for:",
  dry_run: "A dry run blocks nothing and counts no bytes.",
  not_isolated: "A run was not isolated, or did not say that it was.",
  imported: "An imported run holds only what its source recorded.",
};

const LOOKS = {
  none: { Icon: CircleCheck, colour: "text-good" },
  unknown: { Icon: CircleHelp, colour: "text-medium" },
  possible: { Icon: TriangleAlert, colour: "text-high" },
};

function headline({ answer, contacts, unblocked, gaps }: Exposure): string {
  if (answer === "none") return "Nothing got out.";
  if (answer === "unknown") return "It cannot be ruled out.";
  const sent = contacts.reduce((sum, contact) => sum + contact.bytesSent, 0);
  const uncounted = gaps.length > 0 || contacts.some((contact) => uncountedOf(contact) > 0);
  if (sent > 0) return `${uncounted ? "At least " : ""}${formatBytes(sent)} went out over the network.`;
  return unblocked > 0 ? "Possibly: not everything was blocked." : "Possibly: the job used the network.";
}

function uncountedOf({ kind, attempts, metered, failed }: Contact): number {
  return kind === "net_connect" ? attempts - metered - failed : 0;
}

function describeContact(contact: Contact): string {
  const { kind, attempts, metered, failed, bytesSent, bytesReceived } = contact;
  if (kind === "dns_query") return "looked up";
  if (kind === "net_listen") return "listened on";
  const uncounted = uncountedOf(contact);
  return [
    counted(attempts, "connection"),
    failed > 0 && `${failed} failed`,
    metered > 0 && `${formatBytes(bytesSent)} sent, ${formatBytes(bytesReceived)} received`,
    uncounted > 0 && (metered > 0 ? `bytes of ${uncounted} not counted` : "bytes not counted"),
  ]
    .filter(Boolean)
    .join(", ");
}

function Contacts({ contacts }: { contacts: Contact[] }): ReactNode {
  return (
    <ul className="flex flex-col gap-1">
      {contacts.map((contact) => (
        <li key={`${contact.kind} ${contact.target}`}>
          <Code limit={48}>{contact.target}</Code>{" "}
          <span className="text-muted">{describeContact(contact)}</span>
        </li>
      ))}
    </ul>
  );
}

export function ExposureAnswer({ evidence, home }: { evidence: Evidence; home: string | null }): ReactNode {
  const { exposure, unblocked, degradations } = evidence;
  const { Icon, colour } = LOOKS[exposure.answer];
  const { contacts } = exposure;
  const rest = contacts.slice(CONTACTS_SHOWN);
  return (
    <Answer title="Did anything get out?">
      <p className={`flex gap-2 font-medium ${colour}`}>
        <Icon aria-hidden className="mt-0.5 size-4 shrink-0" /> {headline(exposure)}
      </p>
      {contacts.length === 0 && exposure.unblocked === 0 && (
        <p>The record shows no outside connection, and every attempt against policy was blocked.</p>
      )}
      {contacts.length > 0 && <Contacts contacts={contacts.slice(0, CONTACTS_SHOWN)} />}
      {rest.length > 0 && (
        <details>
          <summary className="text-muted">{counted(rest.length, "more target")}</summary>
          <Contacts contacts={rest.slice(0, 200)} />
          {rest.length > 200 && <p className="text-muted">The run’s page has the others.</p>}
        </details>
      )}
      {exposure.unblocked > 0 && (
        <>
          <p className="font-medium">
            {counted(exposure.unblocked, "attempt")} against policy went ahead
            {unblocked.hasMore ? ". The worst:" : ":"}
          </p>
          <EventLines events={unblocked.events} home={home} />
        </>
      )}
      {exposure.gaps.map((gap) => (
        <div key={gap} className="flex flex-col gap-1">
          <p className="text-medium">{GAPS[gap]}</p>
          {gap === "degraded" && <EventLines events={degradations.events} home={home} />}
          {gap === "degraded" && degradations.hasMore && (
            <p className="text-muted">The run’s page has more.</p>
          )}
        </div>
      ))}
      <p className="mt-auto text-xs text-muted">
        This covers {counted(evidence.runIds.length, "run")}, and leaves out what the job printed or was
        allowed to write.
      </p>
    </Answer>
  );
}
