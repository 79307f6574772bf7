import { readFileSync } from "node:fs";
import { Language, Parser, type Tree } from "web-tree-sitter";
import type { Grammar } from "./site";

/** Each file, by its name in `dist/scan`, with the package that it comes from. */
export const WASM_FILES = {
  runtime: "web-tree-sitter/web-tree-sitter.wasm",
  python: "tree-sitter-python/tree-sitter-python.wasm",
  bash: "tree-sitter-bash/tree-sitter-bash.wasm",
  go: "tree-sitter-go/tree-sitter-go.wasm",
};

/** Gives nothing once `isLate` says so. The caller deletes the tree. */
export type Parse = (grammar: Grammar, code: string, isLate: () => boolean) => Tree | null;

/** `locate` gives the path of one of `WASM_FILES`. A grammar is compiled when it is first needed. */
export async function openParsers(locate: (file: string) => string): Promise<Parse> {
  await Parser.init({
    wasmBinary: readFileSync(locate(WASM_FILES.runtime)),
    locateFile: (name: string) => name,
  });
  const parsers = new Map<Grammar, Parser>();
  return (grammar, code, isLate) => {
    let parser = parsers.get(grammar);
    if (!parser) {
      const language = Language.loadSync(new WebAssembly.Module(readFileSync(locate(WASM_FILES[grammar]))));
      parsers.set(grammar, (parser = new Parser().setLanguage(language)));
    }
    // Without a reset, the parser would resume the last parse that ran out of time.
    parser.reset();
    return parser.parse(code, null, { progressCallback: isLate });
  };
}
