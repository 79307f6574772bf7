/** A name is judged by its end: `DB_PASSWORD` holds a secret, while `PASSWORD_FILE` and `max_tokens` do not. */
const SECRET_ENDING = new RegExp(
  "(?:passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|secret|private)_?key|key_base" +
    "|(?:^|_)(?:pass|auth|pat|cookie|bearer|session_?id|pwd)" +
    "|(?:^|_)(?:account|admin|app|auth|client|deploy|encryption|license|master|service|shared|signing|storage)_key" +
    ")(?:_?\\d{1,2})?$",
);

/** `STRIPE_KEY`, though not `sort_key`. */
const VARIABLE_KEY = /^[A-Z0-9_]*(?<!PUBLIC|SORT|PRIMARY|CACHE|PARTITION)_KEY$/;

/** Switches that take no value, and the special tokens of language models. */
const HARMLESS =
  /^_*(?:no|ask|use|with|skip|show|prompt)_|(?:^|_)(?:[be]os|pad|unk|sep|cls|mask|stop|per)_token$/;

/** Only the end of a name matters, and a hostile one can be very long. */
const LONGEST_NAME = 80;

/** Text that has a secret's name, or a secret query parameter, matches this. */
export const SECRET_WORD_HINT =
  /pass|pwd|secret|token|credential|key|auth|pat\b|cookie|bearer|session|sig|code=/i;

export function isSecretName(fullName: string): boolean {
  const name = fullName.slice(-LONGEST_NAME);
  if (!SECRET_WORD_HINT.test(name) || name === "PWD") return false;
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[.-]/g, "_")
    .toLowerCase();
  return (SECRET_ENDING.test(words) || VARIABLE_KEY.test(name)) && !HARMLESS.test(words);
}
