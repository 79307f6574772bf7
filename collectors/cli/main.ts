import { addConsoleCommands } from "./commands/console";
import { addDemoCommand } from "./commands/demo";
import { addDoctorCommand } from "./commands/doctor";
import { addFlushCommand } from "./commands/flush";
import { addPolicyCommands } from "./commands/policy";
import { addRunCommand } from "./commands/run";
import { runProgram } from "./program";

runProgram([
  addRunCommand,
  addDoctorCommand,
  addConsoleCommands,
  addDemoCommand,
  addFlushCommand,
  addPolicyCommands,
]);
