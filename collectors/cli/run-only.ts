import { addRunCommand } from "./commands/run";
import { runProgram } from "./program";

// The library starts this bundle with no arguments, and sends what it wants run.
if (process.argv[2] === "run") runProgram([addRunCommand]);
else void import("./hosted").then(({ runForHost }) => runForHost());
