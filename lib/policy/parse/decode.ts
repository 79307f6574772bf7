import { MAX_POLICY_BYTES, PolicyError } from "./error";

/** The text of a policy saved as UTF-8 or UTF-16, without its byte order mark. */
export function decodePolicyBytes(bytes: Uint8Array): string {
  if (bytes.length > MAX_POLICY_BYTES) throw PolicyError.tooLarge();
  const encoding = encodingOf(bytes);
  const text = new TextDecoder(encoding).decode(bytes);

  // Guessing a legacy encoding could turn a blocked path into one that matches nothing.
  const fault = text.search(/[\0\uFFFD]/);
  if (fault === -1) return text;
  const line = text.slice(0, fault).split(/\r\n?|\n/).length;
  throw PolicyError.onLine(line, `This line is not ${encoding.toUpperCase()} text. Save the file as UTF-8.`);
}

/** Without a mark, UTF-16 shows in the zero byte of the first character, which in YAML is ASCII. */
export function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  if ((first === 0xff && second === 0xfe) || second === 0) return "utf-16le";
  return "utf-8";
}
