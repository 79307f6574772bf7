import { useRef, useState, useTransition } from "react";
import { explainRefusal, UNREACHABLE } from "./plain-words";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** A refusal has no status when the console was not reached. */
export type Answer<Reply> = { reply: Reply } | { refusal: string; status?: number };

interface Poster {
  /** Ignored while another is under way. `then` runs in the same transition, so `busy` covers a navigation too. */
  post<Reply>(path: string, body: unknown, then: (reply: Reply) => void, method?: Method): void;
  busy: boolean;
  /** Why the last request was refused. */
  refusal: string | undefined;
}

/** One request to a route under `/api/senate`. It never throws. */
export async function send<Reply>(
  method: Method,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Answer<Reply>> {
  try {
    const response = await fetch(`/api/senate/${path}`, {
      method,
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });
    if (response.ok) return { reply: await response.json() };
    const { detail } = await response.json().catch(() => ({}));
    return { refusal: explainRefusal(response.status, detail), status: detail ? response.status : undefined };
  } catch {
    return { refusal: UNREACHABLE };
  }
}

/** Posts to a route under `/api/senate`. */
export function usePost(onRefusal?: () => void): Poster {
  const [busy, startTransition] = useTransition();
  const [refusal, setRefusal] = useState<string>();
  // Two key presses can arrive before the render that sets `busy`.
  const sending = useRef(false);

  function post<Reply>(
    path: string,
    body: unknown,
    then: (reply: Reply) => void,
    method: Method = "POST",
  ): void {
    if (busy || sending.current) return;
    sending.current = true;
    startTransition(async () => {
      const answer = await send<Reply>(method, path, body);
      sending.current = false;
      setRefusal("refusal" in answer ? answer.refusal : undefined);
      // Without a session or a console, a refresh would replace the page.
      const isRefused =
        "refusal" in answer && answer.status !== undefined && answer.status !== 401 && answer.status < 500;
      startTransition(() => void ("reply" in answer ? then(answer.reply) : isRefused && onRefusal?.()));
    });
  }
  return { post, busy, refusal };
}
