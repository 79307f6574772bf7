"use client";

import { type ReactNode, useEffect, useMemo, useState } from "react";
import { plainContext } from "@/lib/policy/context";
import type { PolicyException } from "@/lib/policy/exception";
import {
  explain,
  type Explanation,
  parseQuestion,
  PATH_ACTIONS,
  type PathAction,
  QuestionError,
} from "@/lib/policy/explain/explain";
import { PolicyError } from "@/lib/policy/parse/error";
import { normalPath } from "@/lib/policy/recorded/recorded";
import { Badge, SeverityBadge } from "../ui/badge";
import { Field, Select } from "../ui/field";
import { Panel, Section } from "../ui/panel";
import { useSettled } from "./use-settled";

export interface Folders {
  home: string;
  scratch: string;
}

interface Props {
  yaml: string;
  folders: Folders;
  exceptions: PolicyException[];
  /** Told the lines of the rules that the answers name. */
  onCite(lines: number[]): void;
}

const ACTION_LABELS: Record<PathAction, string> = { read: "Read", write: "Write", list: "List", exec: "Run" };

/** The answers, or why there are none. */
function answer(
  yaml: string,
  question: string,
  action: PathAction | undefined,
  folders: Folders,
  exceptions: PolicyException[],
): Explanation[] | string {
  if (question.trim() === "")
    return "Type a path or a host to see its decision, and the rule that decides it.";
  const [home, scratch] = [normalPath(folders.home), normalPath(folders.scratch)];
  if (!home || !scratch) return "HOME and the scratch folder must be absolute paths.";
  try {
    return explain(yaml, parseQuestion(question, action), plainContext(home, scratch), exceptions);
  } catch (error) {
    if (error instanceof QuestionError) return error.message;
    if (error instanceof PolicyError) return "Fix the policy's errors first.";
    throw error;
  }
}

function linesOf(answers: Explanation[]): number[] {
  const origins = answers.flatMap(({ origin, rating }) => [origin, rating?.origin]);
  return [...new Set(origins.flatMap((origin) => (origin?.in === "file" ? origin.line : [])))];
}

export function ExplainPanel({ yaml, folders: usual, exceptions, onCite }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const [action, setAction] = useState<PathAction>();
  const [folders, setFolders] = useState(usual);
  const question = useSettled(typed);
  const answers = useMemo(
    () => answer(yaml, question, action, folders, exceptions),
    [yaml, question, action, folders, exceptions],
  );
  useEffect(() => onCite(typeof answers === "string" ? [] : linesOf(answers)), [answers, onCite]);

  return (
    <Section title="Explain">
      <Panel className="flex flex-col gap-3 p-3">
        <div className="grid grid-cols-[minmax(0,1fr)_auto] items-end gap-2">
          <Field
            label="Path or host"
            placeholder="~/.ssh/config, pypi.org"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            autoComplete="off"
            autoCapitalize="none"
            spellCheck={false}
          />
          <Select
            aria-label="Action"
            value={action ?? ""}
            onChange={({ target }) => setAction(PATH_ACTIONS.find((each) => each === target.value))}
          >
            <option value="">Any</option>
            {PATH_ACTIONS.map((each) => (
              <option key={each} value={each}>
                {ACTION_LABELS[each]}
              </option>
            ))}
          </Select>
        </div>
        <div aria-live="polite" className="flex flex-col gap-3 wrap-anywhere">
          {typeof answers === "string" ? (
            <p className="text-muted">{answers}</p>
          ) : (
            answers.map(({ action, allowed, severity, sentence }) => (
              <div key={action} className="flex flex-col gap-1">
                <div className="flex items-center gap-2">
                  <span className="font-medium capitalize">{action === "exec" ? "run" : action}</span>
                  <Badge tone={allowed ? "good" : "critical"}>{allowed ? "Allowed" : "Denied"}</Badge>
                  {!allowed && <SeverityBadge severity={severity} />}
                </div>
                <p>{sentence}</p>
              </div>
            ))
          )}
        </div>
        <details>
          <summary className="text-xs text-muted">What ~ and ./ stand for</summary>
          <div className="mt-2 grid gap-2">
            <Field
              label="HOME"
              value={folders.home}
              onChange={({ target }) => setFolders({ ...folders, home: target.value })}
            />
            <Field
              label="Scratch folder"
              hint="The console sees no disk: a path is taken for a file that exists, and no link is followed."
              value={folders.scratch}
              onChange={({ target }) => setFolders({ ...folders, scratch: target.value })}
            />
          </div>
        </details>
      </Panel>
    </Section>
  );
}
