import type { core } from "zod/mini";
import { likelyWord } from "@/lib/text/spelling";
import type { PolicyDocument } from "../document";
import { MAX_POLICY_BYTES, PolicyError, quoted, type PolicyIssue } from "./error";
import { knownKeys, policySchema } from "./schema";
import { readYamlTree, YamlFault, type Tree } from "./yaml-tree";

export { PolicyError, type PolicyIssue };

interface Fault {
  offset: number;
  message: string;
}

const MAX_ISSUES = 20;

/** Turns a policy's text into its normal form, or throws a `PolicyError` with each fault's line and cause. */
export function parsePolicy(written: string): PolicyDocument {
  return parsePolicyTree(written).document;
}

/** The same, with where each part stands in `text`, which has no byte order mark and plain line ends. */
export function parsePolicyTree(written: string): { document: PolicyDocument; tree: Tree; text: string } {
  if (new TextEncoder().encode(written).length > MAX_POLICY_BYTES) throw PolicyError.tooLarge();
  const text = written.replace(/^\uFEFF+/, "").replace(/\r\n?/g, "\n");
  const tree = readTree(text);

  const result = policySchema.safeParse(tree.data);
  if (result.success) return { document: withoutEmptyValues(result.data), tree, text };
  const faults = result.error.issues.slice(0, MAX_ISSUES).flatMap((issue) => faultsOf(issue, tree));
  throw errorFor(text, faults);
}

function readTree(text: string): Tree {
  let tree: Tree;
  try {
    tree = readYamlTree(text);
  } catch (error) {
    if (error instanceof YamlFault) throw errorFor(text, [error]);
    // The stack ran out.
    if (error instanceof RangeError) throw PolicyError.onLine(1, "The policy is nested too deeply.");
    throw error;
  }
  const start = 'It starts with "version: 1".';
  if (tree.data === undefined) throw PolicyError.onLine(1, `The policy is empty. ${start}`);
  if (typeof tree.data === "object" && !Array.isArray(tree.data)) return tree;
  throw errorFor(text, [{ offset: tree.offset, message: `A policy is made of keys with values. ${start}` }]);
}

function faultsOf(issue: core.$ZodIssue, root: Tree): Fault[] {
  const tree = issue.path.reduce(
    (parent, step) => parent.children.get(step as string | number) ?? parent,
    root,
  );
  const keys = issue.path.filter((step) => typeof step === "string");
  if (issue.code === "unrecognized_keys") {
    return issue.keys.slice(0, MAX_ISSUES).map((key) => ({
      offset: tree.children.get(key)?.keyOffset ?? tree.offset,
      message: `Unknown key ${quoted(key)}${keys.length > 0 ? ` in ${keys.join(".")}` : ""}. ${adviceOn(key, keys)}`,
    }));
  }
  if (keys[0] === "version" && root.children.get("version")?.data === undefined) {
    return [{ offset: tree.offset, message: 'The version is missing. Add "version: 1".' }];
  }
  return [{ offset: tree.offset, message: `${keys.join(".")}: ${issue.message}` }];
}

function adviceOn(key: string, parent: string[]): string {
  const parentOf = (path: string[]): string => path.slice(0, -1).join(".");
  const known = knownKeys();
  const homes = known.filter((path) => path.at(-1) === key).map((path) => parentOf(path) || "the top level");
  if (homes.length > 0) return `It belongs under ${homes.join(" or ")}; check its indentation.`;

  const siblings = known
    .filter((path) => parentOf(path) === parent.join("."))
    .flatMap((path) => path.slice(-1));
  const likely = likelyWord(key, siblings);
  return likely ? `Did you mean "${likely}"?` : `The keys here are ${siblings.join(", ")}.`;
}

function errorFor(text: string, faults: Fault[]): PolicyError {
  const first = faults.toSorted((a, b) => a.offset - b.offset).slice(0, MAX_ISSUES);
  return new PolicyError(
    first.map(({ offset, message }): PolicyIssue => {
      const lines = text.slice(0, Math.min(offset, text.trimEnd().length)).split("\n");
      return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, message };
    }),
  );
}

/** A key with an empty value is as if absent. */
function withoutEmptyValues(document: PolicyDocument): PolicyDocument {
  return JSON.parse(JSON.stringify(document)) as PolicyDocument;
}
