// The collector's part inside a container or gVisor: it runs the gate, and passes everything on to the outside.
import { connect } from "node:http2";
import type { Duplex } from "node:stream";
import { PR_SET_DUMPABLE, SIG_IGN, SIGNAL } from "@/collectors/linux/constants";
import { must, words } from "@/collectors/linux/libc";
import { GateThread } from "@/collectors/sandbox/gate/thread";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { Messages, SESSION_OPTIONS, STREAM, type Order, type Report } from "../protocol";
import { insideEnd } from "../wire";
import { InsideRun } from "./run";

/** The first process of a kept container. Ignoring SIGCHLD has the kernel reap the orphans of every run. */
function idle(): void {
  must("rt_sigaction", SIGNAL.SIGCHLD, words(SIG_IGN, 0, 0, 0), null, 8);
  setInterval(() => undefined, 2 ** 30);
}

function serve(): void {
  const gate = new GateThread();
  // The job dies with the thread that traces it, so this is also what a killed collector leads to.
  const leave = (): never => (must("exit_group", EXIT.collectorFailed), process.abort());
  const wire = insideEnd(process.stdin.once("end", leave), process.stdout);
  const session = connect("http://collector", { ...SESSION_OPTIONS, createConnection: () => wire });
  session.on("error", leave).on("close", leave);
  const open = (path: string, headers = {}): Duplex =>
    session.request({ ":method": "POST", ":path": path, ...headers }).on("error", () => undefined);

  const messages: Messages<Report, Order> = new Messages(
    open(STREAM.control).once("close", leave),
    (order) => {
      run.obey(order).catch((error: unknown) => messages.send({ type: "refused", reason: messageOf(error) }));
    },
  );
  const run = new InsideRun(gate, (report) => messages.send(report), open);
}

// The job has this process's user. Without this it could read its memory and descriptors, or have Node open a debugger.
must("prctl", PR_SET_DUMPABLE, 0);
process.on("SIGUSR1", () => undefined);
if (process.argv[2] === "idle") idle();
else serve();
