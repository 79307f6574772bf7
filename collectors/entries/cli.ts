import { pathToFileURL } from "node:url";
import { needsOptionalParts } from "../cli/optional-parts";
import { loadBundle } from "./load-bundle";

// `run` starts far more often than anything else, so it has a bundle of its own.
if (process.argv[2] === "run") loadBundle(needsOptionalParts(process.argv) ? "full-run" : "run");
else void import(new URL("main.mjs", pathToFileURL(__filename)).href);
