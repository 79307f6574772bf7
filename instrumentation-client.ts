// Next runs this in the browser before any page's code. It fits two libraries to the content security policy.
import { setNonce } from "get-nonce";
import { config } from "zod/v4/core";

// Otherwise zod tries `eval`, and the browser reports a violation.
config({ jitless: true });

// Radix's dialogs lock scrolling with a style element.
const nonce = document.querySelector<HTMLScriptElement>("script[nonce]")?.nonce;
if (nonce) setNonce(nonce);
