import { addRunCommand } from "./commands/run";
import { runProgram } from "./program";

runProgram([addRunCommand]);
