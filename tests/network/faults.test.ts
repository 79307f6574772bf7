/**
 * Three real collectors share a spool on a small tmpfs, and report through a lossy proxy to real consoles, while faults
 * strike at random. An oracle then checks that all that was acknowledged, or was on disk, is stored exactly once.
 *
 * `FAULT_SEED=1a2b3c4d FAULT_ROUNDS=50 npm run test:faults` runs the long form. The seed fixes the faults' order and
 * delays but not the scheduler, so a rerun is close and not identical.
 */
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test, vi } from "vitest";
import { startCluster, type Cluster, type ClusterShape } from "../support/faults/cluster";
import { makeDice, type Dice } from "../support/faults/dice";
import { makeMachine, type Machine } from "../support/faults/machine";
import { consultOracle } from "../support/faults/oracle";
import { startLossyProxy, type LossyProxy } from "../support/faults/proxy";
import { assertOnlyLoopback } from "../support/namespace";
import { ON_CITUS, POSTGRES, skipPostgres } from "../support/postgres";

beforeAll(assertOnlyLoopback);

/** A round is every kind of fault once. */
const ROUNDS = Number(process.env.FAULT_ROUNDS || 1);
const SEED = process.env.FAULT_SEED || (ROUNDS > 1 ? randomBytes(4).toString("hex") : "short");
const COLLECTORS = 3;
const USUAL_DROP_RATE = 0.05;

interface World {
  cluster: Cluster;
  proxy: LossyProxy;
  machine: Machine;
}
type Fault = (world: World, dice: Dice) => Promise<unknown>;

/** Resolves while a replica is, most likely, inside a batch's transaction. */
async function midBatch({ proxy }: World, dice: Dice) {
  const replica = await proxy.nextBatch();
  await sleep(dice.between(0, 40));
  return replica;
}

async function killCollector({ machine }: World, dice: Dice, tears: boolean) {
  for (;;) {
    await sleep(dice.between(0, 600));
    const victim = dice.pick(machine.running());
    if (victim && (await machine.kill(victim, tears ? dice : undefined))) return;
  }
}

async function killWorker(world: World, dice: Dice) {
  const worker = dice.pick(world.cluster.workers);
  await midBatch(world, dice);
  await worker?.crash();
  await sleep(dice.between(0, 2000));
  await worker?.resume();
}

async function whileUnreachable({ proxy }: World, work: () => Promise<unknown>) {
  proxy.isDown = true;
  await work();
  proxy.isDown = false;
}

/** The lanes run side by side, so faults overlap. Within one they come in a random order. */
const LANES: Record<string, Fault>[] = [
  {
    killConsole: async (world, dice) => world.cluster.killConsole(await midBatch(world, dice)),
    killDatabase: (world, dice) => midBatch(world, dice).then(world.cluster.killDatabase),
    ...(ON_CITUS && { killWorker }),
  },
  {
    killCollector: (world, dice) => killCollector(world, dice, false),
    tearSpool: (world, dice) => killCollector(world, dice, true),
    async fillDisk({ machine }, dice) {
      for (let tick = dice.between(10, 25); tick > 0; tick--) {
        machine.fillDisk();
        await sleep(100);
      }
      machine.freeDisk();
    },
  },
  {
    async dropReplies({ proxy }, dice) {
      const target = proxy.dropped + dice.between(2, 6);
      proxy.dropRate = 1;
      await vi.waitUntil(() => proxy.dropped >= target, 100_000);
      proxy.dropRate = USUAL_DROP_RATE;
    },
    async busyConsole({ proxy }, dice) {
      await (proxy.stall = sleep(dice.between(3000, 6000)));
    },
    moveConsole: ({ proxy }, dice) => proxy.move(dice.between(0, 2000)),
    async cutSpoolAtStop(world) {
      const { machine } = world;
      const analysis = `cut-${machine.jobs.length}`;
      await whileUnreachable(world, async () => {
        const job = machine.start(analysis, 1, true);
        await job.done;
        machine.cutAtViolation(job);
      });
      await machine.start(analysis, 1, false).done;
    },
    async quarantineByHand(world) {
      const { machine, cluster } = world;
      const analysis = `by-hand-${machine.jobs.length}`;
      const isKnown = () => cluster.api(`analyses/${analysis}`).then(Boolean, () => false);
      while (!(await isKnown())) await machine.start(analysis, 1, false).done;
      const isHeld = () =>
        cluster.api(`analyses/${analysis}`).then(
          ({ status }) => status !== "active",
          () => false,
        );
      while (!(await isHeld()))
        await cluster.api(`analyses/${analysis}/quarantine`, { reason: "Test." }).catch(() => sleep(200));
      // Any contact tells the machine, unless the disk has no room for the news.
      for (
        let other;
        !other?.result ||
        other.result.degradations.length > 0 ||
        other.metFullDisk ||
        other.events.length === 0;
        await other.done
      )
        other = machine.start(`other-${machine.jobs.length}`, 1, false);
      machine.held.set(analysis, "a reviewer's quarantine");
      await whileUnreachable(world, () => machine.start(analysis, 1, false).done);
    },
  },
];

async function injectFaults(world: World) {
  for (let round = 0; round < ROUNDS; round++) {
    const lanes = LANES.map(async (faults, lane) => {
      const order = makeDice(SEED, `round ${round}, lane ${lane}`);
      for (const [name, fault] of order.shuffle(Object.entries(faults))) {
        await sleep(order.between(0, 1500));
        await fault(world, makeDice(SEED, `round ${round}, ${name}`));
      }
    });
    await Promise.all(lanes);
  }
}

/** Neighbours share an analysis, so that violations race for its one task. */
async function keepRunningJobs(machine: Machine, dice: Dice, until: AbortSignal) {
  while (!until.aborted) {
    const group = Math.floor(machine.jobs.length / COLLECTORS);
    await machine.start(`analysis-${group}`, dice.between(2, 25), group % 2 === 0).done;
    if (machine.held.size > 0 && dice.chance(0.3))
      await machine.start(dice.pick([...machine.held.keys()]), 1, false).done;
  }
}

const SHAPES: [string, ClusterShape][] = [
  [`two replicas on ${POSTGRES}`, { database: "postgres", replicas: 2 }],
  ["the embedded database", { database: "embedded", replicas: 1 }],
];
if (ROUNDS > 1) SHAPES.push([`one console on ${POSTGRES}`, { database: "postgres", replicas: 1 }]);

for (const [name, shape] of SHAPES) {
  const options = { timeout: 120_000 + ROUNDS * 60_000, skip: shape.database === "postgres" && skipPostgres };
  test(`faults lose, repeat and invent nothing with ${name}`, options, async ({ onTestFinished }) => {
    console.log(`FAULT_SEED=${SEED} FAULT_ROUNDS=${ROUNDS}`);
    const cluster = await startCluster(shape);
    const proxy = await startLossyProxy(cluster.replicas, makeDice(SEED, "proxy"));
    const machine = makeMachine(proxy, cluster.token);
    const calm = new AbortController();
    onTestFinished(() => calm.abort());

    proxy.dropRate = USUAL_DROP_RATE;
    const work = Array.from({ length: COLLECTORS }, (_, index) =>
      keepRunningJobs(machine, makeDice(SEED, `jobs ${index}`), calm.signal),
    );
    await Promise.all([...work, injectFaults({ cluster, proxy, machine }).finally(() => calm.abort())]);

    proxy.dropRate = 0;
    expect(await machine.flush()).toMatchObject({ status: 0 });
    expect(machine.runsInSpool()).toEqual([]);
    expect(machine.leftBehind()).toEqual([]);
    const bytesLeft = machine.usedBytes();
    const fresh = machine.start("afterwards", 1, true);
    await fresh.done;
    expect(fresh.result).toMatchObject({ outcome: "stopped", undelivered_events: 0 });

    const { breaches, figures } = await consultOracle(cluster.api, machine.jobs, proxy.acknowledged);
    console.log(
      name,
      JSON.stringify({ ...figures, bytesLeft, droppedReplies: proxy.dropped, sentAgain: proxy.duplicates }),
    );
    expect(breaches).toEqual([]);
    // Only holds remain, each in a few blocks. More would mean that the faults leak disk space.
    expect(bytesLeft).toBeLessThan(2 ** 20 + machine.held.size * 16_384);
    expect(proxy.duplicates).toBeGreaterThan(0);
  });
}
