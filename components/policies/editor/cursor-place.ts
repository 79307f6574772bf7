interface CursorPlace {
  /** The keys that enclose the cursor, outermost first. */
  path: string[];
  expects: "key" | "value";
  /** Inside braces or brackets. */
  inline: boolean;
}

const TOKEN = /"(?:[^"\\]|\\.)*"?|'[^']*'?|(?<!\S)#.*|(?<![\w-])([\w-]+):(?=\s|$)|[{}[\],]/g;

/**
 * Where the end of this text lies in a policy; undefined in a comment. It goes by indentation, because
 * half-typed YAML has no syntax tree to rely on.
 */
export function placeAfter(text: string): CursorPlace | undefined {
  let blocks: { indent: number; key: string }[] = [];
  let brackets: { bracket: string; key?: string }[] = [];
  let inValue = false;
  let inComment = false;

  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    if (index < lines.length - 1 && /^\s*(#|$)/.test(line)) continue;
    // A bracket that was left open ends at the next top-level key.
    if (/^\w/.test(line)) brackets = [];
    const indent = line.search(/\S|$/);
    if (brackets.length === 0) {
      const isItem = /^\s*-(\s|$)/.test(line);
      blocks = blocks.filter((block) => block.indent < indent || (isItem && block.indent === indent));
      inValue = isItem;
    }
    inComment = false;
    for (const [token, key] of line.matchAll(TOKEN)) {
      const open = brackets.at(-1);
      if (token.startsWith("#")) inComment = true;
      else if (token === "{" || token === "[") brackets.push({ bracket: token });
      else if (token === "}" || token === "]") brackets.pop();
      else if (open && (key || token === ",")) open.key = key;
      else if (key) {
        blocks.push({ indent, key });
        inValue = true;
      }
    }
  }
  if (inComment) return undefined;

  const open = brackets.at(-1);
  const atValue = open ? open.bracket === "[" || open.key !== undefined : inValue;
  return {
    path: [...blocks, ...brackets].flatMap(({ key }) => key ?? []),
    expects: atValue ? "value" : "key",
    inline: open !== undefined,
  };
}
