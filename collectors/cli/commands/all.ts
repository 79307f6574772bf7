import { addApprovalsCommands } from "./approvals";
import { addBackupCommands } from "./backup";
import { addConsoleCommands } from "./console";
import { addConsolesCommands } from "./consoles";
import { addDemoCommand } from "./demo";
import { addDistributeCommand } from "./distribute";
import { addDoctorCommand } from "./doctor";
import { addEnvCommands } from "./env";
import { addEvidenceCommands } from "./evidence";
import { addFlushCommand } from "./flush";
import { addHomesCommands } from "./homes";
import { addImportCommand } from "./import";
import { addInspectCommand } from "./inspect";
import { addPolicyCommands } from "./policy";
import { addRunCommand } from "./run";
import { addScanCommand } from "./scan";
import { addWatchCommand } from "./watch";
import { addWorkspaceCommands } from "./workspace";

/** Every command, in the order of `--help` and of docs/commands.md. */
export const ALL_COMMANDS = [
  addRunCommand,
  addApprovalsCommands,
  addEnvCommands,
  addHomesCommands,
  addWatchCommand,
  addDoctorCommand,
  addConsoleCommands,
  addDemoCommand,
  addImportCommand,
  addBackupCommands,
  addDistributeCommand,
  addFlushCommand,
  addConsolesCommands,
  addPolicyCommands,
  addScanCommand,
  addEvidenceCommands,
  addInspectCommand,
  addWorkspaceCommands,
];
