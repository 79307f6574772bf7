"use client";

import { type ReactNode, useEffect, useState } from "react";
import type { Excerpt } from "@/lib/console/runs/excerpt";
import { hasImportTime } from "@/lib/events/imported";
import type { StoredEvent } from "@/lib/events/stored";
import { visible } from "@/lib/text/visible";
import { EventSentence } from "../events/event-sentence";
import { formatCommand } from "../format";
import { SeverityBadge } from "../ui/badge";
import { Button } from "../ui/button";
import { Code, CodeBlock } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Notice } from "../ui/notice";
import { Section } from "../ui/panel";
import { Sheet } from "../ui/sheet";
import { send } from "../ui/use-post";
import { formatOffset, type RunFrame } from "./frame";

export interface Span {
  from: number;
  to?: number;
  pid?: number;
  target_of?: number;
}

interface Props {
  run: RunFrame;
  title: ReactNode;
  span: Span;
  onClose(): void;
  children?: ReactNode;
}

async function fetchExcerpt(address: string, signal: AbortSignal): Promise<Excerpt> {
  const answer = await send<Excerpt>("GET", address, undefined, signal);
  if ("reply" in answer) return answer.reply;
  throw new Error(answer.refusal);
}

/** The whole records behind a row, which itself holds only a summary. */
export function ExcerptSheet({ run, title, span, onClose, children }: Props): ReactNode {
  const [asked, setAsked] = useState({ from: span.from });
  const [got, setGot] = useState<Excerpt & { answers?: object; error?: string }>({
    events: [],
    next_from: span.from,
  });
  const parameters = Object.entries({ ...span, ...asked }).filter(([, value]) => value !== undefined);
  const address = `runs/${run.id}/events?${parameters.map((pair) => pair.join("=")).join("&")}`;
  useEffect(() => {
    const request = new AbortController();
    fetchExcerpt(address, request.signal).then(
      ({ events, next_from }) =>
        setGot((before) => ({ events: [...before.events, ...events], next_from, answers: asked })),
      (error: Error) =>
        request.signal.aborted || setGot((before) => ({ ...before, error: error.message, answers: asked })),
    );
    return () => request.abort();
  }, [address, asked]);
  const { events, next_from, error } = got;
  const loading = got.answers !== asked;

  return (
    <Sheet title={title} onClose={onClose}>
      {children}
      <Section title="Events">
        <ol className="divide-y border-y empty:hidden">
          {events.map((event) => (
            <Entry key={event.seq} event={event} run={run} open={span.from === span.to} />
          ))}
        </ol>
        {error && !loading && (
          <Notice role="alert" tone="critical" title="The events could not be loaded">
            {visible(error)}
          </Notice>
        )}
        <p role="status" className="text-muted empty:hidden">
          {loading && "Loading…"}
        </p>
        {next_from !== null && (events.length > 0 || !loading) && (
          <Button className="self-start" onClick={() => loading || setAsked({ from: next_from })}>
            {error ? "Try again" : "Show more"}
          </Button>
        )}
      </Section>
    </Sheet>
  );
}

function Entry({ event, run, open }: { event: StoredEvent; run: RunFrame; open: boolean }): ReactNode {
  const argv: unknown = event.raw_detail?.argv;
  return (
    <li>
      <details open={open}>
        <summary className="flex items-baseline gap-2 py-2 hover:bg-canvas">
          <span className="w-18 shrink-0 text-xs text-muted tabular-nums">
            {hasImportTime(event) ? "no time" : formatOffset(Date.parse(event.ts) - run.start)}
          </span>
          <span className="min-w-0 grow">
            <EventSentence event={event} home={run.home} />
          </span>
          {event.severity !== "info" && <SeverityBadge severity={event.severity} />}
        </summary>
        <div className="flex flex-col gap-3 pb-3">
          <Facts>
            <Fact name="Target">
              <Code>{event.path_or_addr}</Code>
            </Fact>
            <Fact name="Command">
              {Array.isArray(argv) && <Code>{formatCommand(argv.map(wordOf))}</Code>}
            </Fact>
            <Fact name="Rule">{event.rule && <Code>{event.rule}</Code>}</Fact>
          </Facts>
          <CodeBlock>{JSON.stringify(event, null, 2)}</CodeBlock>
        </div>
      </details>
    </li>
  );
}

const wordOf = (word: unknown): string => (typeof word === "string" ? word : JSON.stringify(word));
