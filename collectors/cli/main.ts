import { ALL_COMMANDS } from "./commands/all";
import { runProgram } from "./program";

runProgram(ALL_COMMANDS);
