import { redactText } from "@/lib/text/redact";

/** A login before a URL's host, a query after it, or a part of its path that looks like a token. */
const URL_WITH_SECRET = /:\/\/[^\s/]*@|:\/\/[^\s?]*\?|:\/\/[^\s/]*\S*\/(?=[\w-]*\d)(?=[\w-]*[A-Za-z])\w{16,}/;
const MAX_LENGTH = 32_768;

/** Whether the value of a setting that is harmless by its name has nothing in it that could be a secret. */
export function holdsNoSecret(value: string): boolean {
  if (value.length > MAX_LENGTH) return false;
  return (
    !value.split(/[\s,|]/).some((word) => URL_WITH_SECRET.test(word.slice(0, 1000))) &&
    redactText(value) === value
  );
}
