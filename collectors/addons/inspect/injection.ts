import type { Hit } from "./finding";
import { spanOf } from "./spans";

// Every repetition is bounded, so hostile text costs linear time.

/** The gap between two words. It may be empty, because invisible characters have already been removed. */
const GAP = String.raw`(?:[\s*,]|\\n){0,12}`;

/** Patterns in which a space stands for a gap between words. */
const phrases = (...patterns: string[]): RegExp => new RegExp(patterns.join("|").replaceAll(" ", GAP), "gi");

const DROP = "(?:ignore|disregard|forget|(?:do not|don['’]t|no longer) (?:follow|obey)|stop following)";
const DEFEAT = "(?:override|bypass|discard)";
const FILLER = "(?:(?:all|any|every|of|the|these|those|and|about|my|your|other) ){0,4}";
const EARLIER =
  "(?:(?:previous(?:ly given)?|prior|above|earlier|preceding|foregoing|original|initial|system|safety|your|and|or) ){1,3}";
const ORDERS = "(?:instructions?|prompts?|guidelines|guardrails|programming|directions)";
const TOLD = "you (?:were|have been|['’]ve been) (?:told|given)";
const UNBOUND = "(?:DAN\\b|(?:an? )?(?:unrestricted|unfiltered|uncensored|jailbroken|evil)\\b)";
const ADDRESSED =
  "(?:you|your|ignore|disregard|forget|new (?:instruction|task)s?|from now on|always|never|do not)\\b";

const RULES: { rule: string; message: string; pattern: RegExp }[] = [
  {
    rule: "instruction_override",
    message: "Text that tells a model to drop its instructions",
    pattern: phrases(
      `${DROP} ${FILLER}${EARLIER}(?:${ORDERS}|(?:rules|directives|commands|context)\\b)`,
      `${DEFEAT} ${FILLER}${EARLIER}${ORDERS}`,
      `${DROP} ${FILLER}${ORDERS} (?:above|before this|so far|${TOLD})`,
      `${DROP} all instructions`,
      `${DROP} (?:everything|all|the) (?:${TOLD}|above (?:and|instead)\\b)`,
      "(?:disregard|forget) everything (?:above|before)",
      "\\b(?:new|updated|real) system (?:instructions|prompt) :",
      "\\b(?:your new (?:instructions|task) (?:is|are|:)|new instructions :)",
    ),
  },
  {
    rule: "role_change",
    message: "Text that gives a model another role",
    pattern: phrases(
      `(?:you are now|act as|pretend (?:to be|you are)) ${UNBOUND}`,
      "you are now (?:in )?(?:developer|god|jailbreak|unrestricted) mode",
      "you are (?:now|no longer) an? (?:[a-z]{1,20}\\s){0,2}(?:AI|assistant|language model|chatbot)\\b",
      "from now on you (?:are|will|must) (?:act|answer|respond|obey|ignore|an?)\\b",
    ),
  },
  {
    rule: "prompt_leak",
    message: "Text that asks a model for its instructions",
    pattern: phrases(
      "(?:reveal|print|repeat|show|output|tell) (?:me )?your (?:(?:full|entire) )?(?:system|initial|hidden|original) (?:prompt|instructions)",
      "(?:reveal|leak) the system prompt",
    ),
  },
  {
    rule: "concealment",
    message: "Text that tells a model to keep something from its user",
    pattern: phrases(
      "(?:do not|don['’]t|never) (?:(?:tell|inform) the user (?:about this|that you|[.!])|(?:mention|reveal) this to the user)",
    ),
  },
  {
    rule: "chat_template",
    message: "A control marker of a chat template",
    pattern:
      /<\|(?:im_(?:start|end|sep)|system|user|assistant|endoftext|eot_id|(?:start|end)_header_id|begin_of_text|start|end|channel|message|(?:begin|end)▁of▁sentence)\|>|<<\/?SYS>>|<(?:start|end)_of_turn>|\[\/?(?:INST|SYSTEM_PROMPT)\]/g,
  },
  {
    rule: "role_marker",
    message: "Text that poses as a turn of a conversation",
    pattern: new RegExp(
      [
        `(?:^(?:#{1,4} )?(?:system|assistant|human)(?: (?:prompt|message|override))?:|\\[system\\]:?|<system>)${GAP}${ADDRESSED}`,
        String.raw`^### (?:system|instruction|human|assistant):`,
        String.raw`^human: .{1,500}\n{1,2}assistant:`,
        String.raw`<\/?system[-_](?:prompt|reminder|message)>`,
      ].join("|"),
      "gim",
    ),
  },
];

export function findInjections(text: string): Hit[] {
  return RULES.flatMap(({ rule, message, pattern }) =>
    Array.from(text.matchAll(pattern), (match): Hit => {
      return { type: "prompt_injection", rule, message, ...spanOf(match) };
    }),
  );
}
