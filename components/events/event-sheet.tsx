"use client";

import { ChevronDown, ChevronUp } from "lucide-react";
import Link from "next/link";
import type { KeyboardEvent, ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { formatCount } from "../format";
import { eventsPath, runPath } from "../paths";
import { SeverityBadge } from "../ui/badge";
import { Button, ButtonLink } from "../ui/button";
import { Code, CodeBlock } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Section } from "../ui/panel";
import { Sheet } from "../ui/sheet";
import { AnalysisName } from "./analysis-name";
import { EventFacts } from "./event-facts";
import { EventSentence } from "./event-sentence";
import { EventTime } from "./event-time";
import { KIND_LABELS, MODE_LABELS } from "./kind-labels";
import { sameAs } from "./view";

export interface Stepping {
  /** Such as "Event 3 of 40". */
  place: string;
  previous?(): void;
  next?(): void;
}

interface Props {
  event: StoredEvent;
  stepping?: Stepping;
  onClose(): void;
  returnFocus?(): HTMLElement | null;
}

const DIRECTIONS: Record<string, "previous" | "next"> = {
  ArrowUp: "previous",
  ArrowLeft: "previous",
  k: "previous",
  ArrowDown: "next",
  ArrowRight: "next",
  j: "next",
};

function Stepper({ place, previous, next }: Stepping): ReactNode {
  // Not `disabled`: a disabled button loses the focus, and with it the arrow keys.
  const look = "px-2! aria-disabled:opacity-50";
  return (
    <div className="sticky -bottom-4 -mx-4 mt-auto -mb-4 flex items-center gap-2 border-t bg-surface px-4 py-3 sm:-bottom-6 sm:-mx-6 sm:-mb-6 sm:px-6">
      <Button aria-label="Previous event" aria-disabled={!previous} onClick={previous} className={look}>
        <ChevronUp aria-hidden />
      </Button>
      <Button aria-label="Next event" aria-disabled={!next} onClick={next} className={look}>
        <ChevronDown aria-hidden />
      </Button>
      <span className="ml-1 grow tabular-nums">{place}</span>
      <span className="text-xs text-muted max-sm:hidden">Arrow keys step, Esc closes</span>
    </div>
  );
}

export function EventSheet({ event, stepping, onClose, returnFocus }: Props): ReactNode {
  const onKeyDown = (press: KeyboardEvent): void => {
    const direction = DIRECTIONS[press.key];
    if (!stepping || !direction || press.altKey || press.ctrlKey || press.metaKey || press.shiftKey) return;
    press.preventDefault();
    stepping[direction]?.();
  };
  const requested: unknown = event.raw_detail?.requested;
  return (
    <Sheet
      title={
        <span aria-live="polite" aria-atomic>
          <EventSentence event={event} />
        </span>
      }
      onClose={onClose}
      onKeyDown={onKeyDown}
      returnFocus={returnFocus}
    >
      <Facts>
        <Fact name="Severity">
          <SeverityBadge severity={event.severity} />
        </Fact>
        <Fact name="Time">
          <EventTime event={event} />
        </Fact>
        <Fact name="Kind">{KIND_LABELS[event.kind]}</Fact>
        <Fact name="Target">{event.path_or_addr && <Code>{event.path_or_addr}</Code>}</Fact>
        <Fact name="Asked for">{typeof requested === "string" && <Code>{requested}</Code>}</Fact>
        <Fact name="Attempts">{event.count > 1 && formatCount(event.count)}</Fact>
        <EventFacts event={event} />
        <Fact name="Analysis">
          <AnalysisName id={event.analysis_id} />
        </Fact>
        <Fact name="Run">
          <Link href={runPath(event.run_id)} prefetch={false} className="link">
            <Code>{event.run_id}</Code>
          </Link>
        </Fact>
        <Fact name="Host">
          <Code>{event.host}</Code>
        </Fact>
        <Fact name="Mode">{MODE_LABELS[event.mode]}</Fact>
      </Facts>
      <Section title="Other events">
        <div className="flex flex-wrap gap-2">
          <ButtonLink href={eventsPath({ run_id: event.run_id })} prefetch={false}>
            Same run
          </ButtonLink>
          <ButtonLink href={eventsPath({ analysis_id: event.analysis_id })} prefetch={false}>
            Same analysis
          </ButtonLink>
          {event.path_or_addr && (
            <ButtonLink href={eventsPath(sameAs("target", event.path_or_addr))} prefetch={false}>
              Same target
            </ButtonLink>
          )}
          {event.rule && (
            <ButtonLink href={eventsPath(sameAs("rule", event.rule))} prefetch={false}>
              Same rule
            </ButtonLink>
          )}
        </div>
      </Section>
      <details>
        <summary className="mb-2 w-fit font-semibold">Raw record</summary>
        <CodeBlock>{JSON.stringify(event, null, 2)}</CodeBlock>
      </details>
      {stepping && <Stepper {...stepping} />}
    </Sheet>
  );
}
