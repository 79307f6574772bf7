import { dirname, resolve } from "node:path";
import { findProgram } from "@/collectors/linux/find-program";
import { linkStatus } from "@/collectors/linux/origin";
import { readStart, scriptOf } from "./entry-script";
import type { Findings } from "./findings";
import { Installations, isProgram } from "./installations";

const GROUP = "program";
/** The kernel reads no more of a #! line. */
const MAX_SHEBANG_BYTES = 256;

/** Grants the program that a command starts, with its installation, and the script that it names. */
export function findProgramAndScript(
  findings: Findings,
  command: readonly string[],
  folder: string,
  searchPath?: string,
): void {
  const installations = new Installations(findings, GROUP);
  const addProgram = (called: string, why: string): string | undefined => {
    // A virtual environment is known by where its interpreter was called, not by where that leads.
    const environment = findings.follow(dirname(dirname(called)));
    if (environment && linkStatus(`${environment}/pyvenv.cfg`)) installations.addRoot(environment, why);
    const program = findings.follow(called);
    if (program && isProgram(program)) installations.addProgram(program, why);
    return program;
  };

  const called = findProgram(command[0] ?? "", searchPath);
  const program = called && addProgram(resolve(folder, called), "the job's program");
  if (program && isProgram(program) && !findings.places.mayBeJobMade(program)) {
    const interpreter = /^#![ \t]*(\/\S+)/.exec(String(readStart(program, MAX_SHEBANG_BYTES)))?.[1];
    if (interpreter) addProgram(interpreter, "the interpreter of the job's program");
  }

  const word = scriptOf(command);
  const script = word && findings.follow(resolve(folder, word));
  if (script && linkStatus(script)?.isFile())
    findings.add(script, GROUP, "the script that the command names");
}
