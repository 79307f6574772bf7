import type { Node } from "web-tree-sitter";
import { enclosing, field, type Site } from "../site";

const GUARDS = ["if_statement", "case_statement", "list", "for_statement", "while_statement"];
const BRAKE = /^(?:return|exit|break|wait|sleep|read)$/;

const nameOf = (command: Node): string => field(command, "name")?.text ?? "";
const commandsIn = (node: Node): Node[] => node.descendantsOfType("command");
const hasBrake = (node: Node): boolean => commandsIn(node).some((command) => BRAKE.test(nameOf(command)));

export function checkFunctionDefinition(site: Site, definition: Node): void {
  const name = field(definition, "name")?.text;
  const calls = commandsIn(definition).filter(
    (command) =>
      nameOf(command) === name && enclosing(command, [...GUARDS, definition.type])?.id === definition.id,
  );
  const forks = calls.some((call) => call.parent?.type === "pipeline" || call.nextSibling?.type === "&");
  if (forks && !hasBrake(definition)) {
    site.error("fork_bomb", "The function starts copies of itself, and nothing ends that.");
  }
}

export function checkLoop(site: Site, loop: Node): void {
  const isEndless =
    /^(?:while\s+(?:true|:|\[+ 1 \]+|\(\( ?1 ?\)\))|until\s+false|for\s*\(\([\s;]*\)\))\s*(?:[;\n]|do)/;
  const forks = field(loop, "body")?.children.some(({ type }) => type === "&");
  if (forks && isEndless.test(loop.text) && !hasBrake(loop)) {
    site.error("fork_bomb", "The loop starts processes without end, and waits for none.");
  }
}
