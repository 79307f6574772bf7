import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { AllowedNames } from "@/collectors/backends/sampled/allowed-names";
import { answer, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { attempts, describeEachSetup, isAlive } from "../support/sandbox";
import { makeWatchBox } from "../support/watch";

beforeAll(assertOnlyLoopback);

async function startServer() {
  const server = createServer((socket) => socket.on("error", () => {}).resume());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const code = `link = socket.create_connection(("127.0.0.1", ${port})); ready(); until("done")`;
  return { target: `127.0.0.1:${port}`, code };
}

describeEachSetup(
  "watch",
  ({ user }) => {
    test("a forbidden connection that succeeded is high, and kills the job", async () => {
      const box = makeWatchBox({ user });
      const { target, code } = await startServer();
      const job = await box.job(code);
      const { status, denied } = await box.watch(job.pid).finished;
      expect(status).toBe(123);
      expect(denied).toMatchObject([
        { kind: "net_connect", path_or_addr: target, severity: "high", blocked: false },
      ]);
      expect(isAlive(job.pid)).toBe(false);
    });

    test.each(["dry run", "allowed"])("a connection is one attempt and kills nothing: %s", async (reason) => {
      const box = makeWatchBox({ user });
      const { target, code } = await startServer();
      const job = await box.job(code);
      const allowed = reason === "allowed";
      const flags = allowed ? box.policy(`network: { allowed_addresses: ["${target}"] }`) : ["--dry-run"];
      const watch = box.watch(job.pid, { flags });
      await watch.sees({ path_or_addr: target, allowed, severity: allowed ? "info" : "medium" });
      await new Promise((resolve) => setTimeout(resolve, 1500));
      box.release();
      const { status, events } = await watch.finished;
      expect([status, attempts(events, target)]).toEqual([0, 1]);
    });

    test("its own listeners and the connections that it accepted are no violations", async () => {
      const box = makeWatchBox({ user });
      const job = await box.job(`
server, brief = (socket.create_server(("127.0.0.1", 0)) for _ in "ab")
own = [socket.create_connection(each.getsockname()) for each in (server, brief)]
accepted = server.accept(), brief.accept(); brief.close()
ready(server.getsockname()[1]); visitor = server.accept(); until("done")`);
      const visitor = connect(Number(job.said), "127.0.0.1").on("error", () => {});
      onTestFinished(() => void visitor.destroy());
      await once(visitor, "connect");
      const watch = box.watch(job.pid);
      await watch.sees({ kind: "net_listen", path_or_addr: `127.0.0.1:${job.said}` });
      await watch.sees({ kind: "net_connect", rule: "own_listener" });
      box.release();
      expect(await watch.finished).toMatchObject({ status: 0, denied: [] });
    });
  },
  [undefined],
);

test("a quarantine from the console kills the job", async () => {
  const fake = await startFakeConsole();
  fake.handle = (call) =>
    call.batch ? fake.accept(call) : answer(call.response, 200, { id: "a", status: "active" });
  const box = makeWatchBox();
  const job = await box.job(`ready(); until("go"); kept = open("file", "w"); until("done")`);
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  const watch = box.watch(job.pid, { online: true, env });
  await watch.sees({ kind: "process_exec" });
  fake.status = "quarantined";
  box.release("go");
  expect((await watch.finished).status).toBe(123);
  expect(isAlive(job.pid)).toBe(false);
  expect(fake.batches.at(-1).run).toMatchObject({ isolation: "sampled", outcome: "stopped" });
});

test("an address is matched to the allowed name that has it", async () => {
  const names = new AllowedNames(["*.wild.test", "localhost"]);
  expect([await names.nameOf("127.0.0.1"), await names.nameOf("127.0.0.9")]).toEqual([
    "localhost",
    undefined,
  ]);
});
