import fc from "fast-check";
import { expect, test } from "vitest";
import { slackMessage } from "./slack";

const PAGE = "https://audit.test/senate/reviews/1";
const LINK = `<${PAGE}|Open the review task>`;

function messageWith(text): any {
  const review = { severity: "high", note: text, verdict: null };
  const data = { summary: text, review, run: { host: text, command: text } };
  return slackMessage({ type: "analysis.quarantined", data }, PAGE);
}

test("a job's text is plain text, and the only markup is the link to the page", () => {
  const { text, blocks } = messageWith("<!channel> <https://evil.test|*Release*> &lt;\n@here :fire: \u202e");
  expect(text).toBe(`Analysis quarantined (high). ${LINK}`);
  expect(blocks[1].text).toEqual({
    type: "plain_text",
    emoji: false,
    text: "&lt;!channel&gt; &lt;https[:]//evil.test|*Release*&gt; &amp;lt;\\n@here :fire: \\u202e",
  });
  expect(blocks[2].text).toEqual({ type: "mrkdwn", text: LINK, verbatim: true });
});

test("any text stays within Slack's limits, with no entity or character cut in half", () => {
  const piece = fc.constantFrom("<", ">", "&", "😀", "\ud83d", "\n", "://", "a", "\u200b");
  const texts = fc.tuple(fc.array(piece, { minLength: 1 }), fc.integer({ min: 1, max: 3100 }));
  fc.assert(
    fc.property(texts, ([pieces, times]) => {
      const { text: summary, fields } = messageWith(pieces.join("").repeat(times)).blocks[1];
      expect(summary.text.length).toBeLessThanOrEqual(3000);
      expect(Math.max(...fields.map(({ text }) => text.length))).toBeLessThanOrEqual(2000);
      for (const { type, text } of [summary, ...fields]) {
        expect(type).toBe("plain_text");
        expect(text).not.toMatch(/[<>\n\p{Cs}]|:\/\/|&(?!amp;|lt;|gt;)/u);
      }
    }),
    { numRuns: 40 },
  );
});
