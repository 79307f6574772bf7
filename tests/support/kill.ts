import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

function threadsOf(pid: number) {
  try {
    return readdirSync(`/proc/${pid}/task`).map((thread) => {
      const [state = "", parent] = readFileSync(`/proc/${pid}/task/${thread}/stat`, "utf8")
        .split(") ")[1]!
        .split(" ");
      return { state, parent: Number(parent) };
    });
  } catch {
    return [];
  }
}

async function untilAll(pid: number, states: string) {
  while (threadsOf(pid).some(({ state }) => !states.includes(state))) await sleep(2);
}

/** Stops a child of this process wherever it happens to be. */
export async function freeze(pid: number) {
  process.kill(pid, "SIGSTOP");
  await untilAll(pid, "TZX");
}

/** For a child of this process. While it is frozen it reaps nobody, so its children's ids cannot be reused. */
export async function killWithChildren(pid: number) {
  await freeze(pid);
  const everyone = readdirSync("/proc").map(Number).filter(Number.isInteger);
  const family = [...everyone.filter((other) => threadsOf(other)[0]?.parent === pid), pid];
  for (const member of family) process.kill(member, "SIGKILL");
  for (const member of family) await untilAll(member, "ZX");
}
