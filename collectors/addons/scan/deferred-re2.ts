// Takes the place of re2js in the bundles whose size is start-up time. Only a policy with patterns loads the real one.
import type { RE2JS as Real } from "re2js";
import { loadScanner } from "./load";

export const RE2JS = { compile: (pattern: string): Real => loadScanner().RE2JS.compile(pattern) };
