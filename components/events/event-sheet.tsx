"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { runPath } from "../paths";
import { SeverityBadge } from "../ui/badge";
import { Code, CodeBlock } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Section } from "../ui/panel";
import { Sheet } from "../ui/sheet";
import { Time } from "../ui/time";
import { AnalysisLink } from "./analysis-link";
import { EventFacts } from "./event-facts";
import { EventSentence } from "./event-sentence";

export function EventSheet({ event, onClose }: { event: StoredEvent; onClose(): void }): ReactNode {
  return (
    <Sheet title={<EventSentence event={event} />} onClose={onClose}>
      <Facts>
        <Fact name="Severity">
          <SeverityBadge severity={event.severity} />
        </Fact>
        <Fact name="Time">
          <Time iso={event.ts} />
        </Fact>
        <Fact name="Target">
          <Code>{event.path_or_addr}</Code>
        </Fact>
        <EventFacts event={event} />
        <Fact name="Analysis">
          <AnalysisLink id={event.analysis_id} />
        </Fact>
        <Fact name="Run">
          <Link href={runPath(event.run_id)} prefetch={false} className="link">
            <Code>{event.run_id}</Code>
          </Link>
        </Fact>
      </Facts>
      <Section title="Raw record">
        <CodeBlock>{JSON.stringify(event, null, 2)}</CodeBlock>
      </Section>
    </Sheet>
  );
}
