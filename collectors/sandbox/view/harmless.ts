import { redactText } from "@/lib/text/redact";

/** A login before a host, a query after a URL, a part of a URL's path as long as a token, or a setting named like a login. */
const SECRET =
  /:\/\/[^\s/]*@|^[^\s/:]+:[^\s/]+@|:\/\/[^\s?]*\?|:\/\/[^\s/]*\S*\/(\w{16}|[\w-]{30})|(login|pw|dsn)=/i;
const MAX_LENGTH = 32_768;

/** Whether the value of a setting that is harmless by its name has nothing in it that could be a secret. */
export function holdsNoSecret(value: string): boolean {
  if (value.length > MAX_LENGTH) return false;
  return (
    !value.split(/[\s,|]/).some((word) => SECRET.test(word.slice(0, 1000))) && redactText(value) === value
  );
}
