// The grammar hangs a redirection on the whole list or pipeline before it, and a here-document holds the rest of its line.
import type { Node } from "web-tree-sitter";
import { field, parts, wordSet } from "../site";

const SEQUENCES = wordSet("pipeline list negated_command");
const GROUPS = wordSet("subshell compound_statement");

export function redirectsOf(command: Node): Node[] {
  const redirects = command.childrenForFieldName("redirect");
  for (let node = command, above = node.parent; above; node = above, above = node.parent) {
    if (above.type === "redirected_statement") redirects.push(...parts(above).slice(1));
    else if (!SEQUENCES.has(above.type) || above.endIndex !== node.endIndex) break;
  }
  return redirects;
}

/** The statement whose output is piped into this one. */
export function upstreamOf(node: Node): Node | undefined {
  const above = node.parent;
  if (above?.type === "heredoc_redirect")
    return node.type === "pipeline" ? field(above.parent, "body") : undefined;
  if (above?.type === "pipeline") {
    let before = node.previousNamedSibling;
    while (before?.type === "comment") before = before.previousNamedSibling;
    return before ?? upstreamOf(above);
  }
  const sharesInput =
    above?.type === "list" ? above.startIndex === node.startIndex : GROUPS.has(above?.type ?? "");
  return above && (sharesInput || above.type === "redirected_statement") ? upstreamOf(above) : undefined;
}

/** The command that gives a statement its output. */
export function lastCommand(statement: Node | undefined): Node | undefined {
  if (!statement || statement.type === "command") return statement;
  if (statement.type === "redirected_statement") return lastCommand(field(statement, "body"));
  // In `curl URL || exit`, the output is that of the first.
  if (statement.children.some(({ type }) => type === "||")) return lastCommand(parts(statement)[0]);
  const isCompound = SEQUENCES.has(statement.type) || GROUPS.has(statement.type);
  return isCompound ? lastCommand(parts(statement).at(-1)) : undefined;
}

/** A command together with the pipeline or the here-document that feeds it. */
export function withInput(command: Node): Node {
  const hereDocument = redirectsOf(command).find(({ type }) => type === "heredoc_redirect");
  const pipeline = command.parent?.type === "pipeline" ? command.parent : undefined;
  const holder =
    hereDocument ?? (pipeline?.parent?.type === "heredoc_redirect" ? pipeline.parent : undefined);
  return holder?.parent ?? pipeline ?? command;
}
