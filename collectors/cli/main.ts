import { addBackupCommands } from "./commands/backup";
import { addConsoleCommands } from "./commands/console";
import { addConsolesCommands } from "./commands/consoles";
import { addDemoCommand } from "./commands/demo";
import { addDoctorCommand } from "./commands/doctor";
import { addEnvCommands } from "./commands/env";
import { addEvidenceCommands } from "./commands/evidence";
import { addFlushCommand } from "./commands/flush";
import { addHomesCommands } from "./commands/homes";
import { addImportCommand } from "./commands/import";
import { addInspectCommand } from "./commands/inspect";
import { addPolicyCommands } from "./commands/policy";
import { addRunCommand } from "./commands/run";
import { addScanCommand } from "./commands/scan";
import { addWatchCommand } from "./commands/watch";
import { addWorkspaceCommands } from "./commands/workspace";
import { runProgram } from "./program";

runProgram([
  addRunCommand,
  addEnvCommands,
  addHomesCommands,
  addWatchCommand,
  addDoctorCommand,
  addConsoleCommands,
  addDemoCommand,
  addImportCommand,
  addBackupCommands,
  addFlushCommand,
  addConsolesCommands,
  addPolicyCommands,
  addScanCommand,
  addEvidenceCommands,
  addInspectCommand,
  addWorkspaceCommands,
]);
