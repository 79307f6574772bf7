import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Row } from "../report";
import { median, summarise } from "../statistics";
import { scaled, type Case } from "./case";

const LEVELS = ["landlock", "bwrap", "gvisor"];
const FEW_OPENS = 500;
const MORE_OPENS = 10_000;

/** What each level costs. Those that need an engine are left out, since they are tested only in a VM. */
export const levels: Case = async (rig, settings) => {
  const { rounds = 7 } = settings;
  const [file, listing] = [join(rig.scratch, "data.csv"), join(rig.scratch, "one-path.txt")];
  writeFileSync(file, "");
  writeFileSync(listing, file);
  const more = scaled(MORE_OPENS, settings);
  const figures = LEVELS.map((level) => ({ level, starts: [] as number[], opens: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { level, starts, opens } of figures) {
      const time = (job: string[]): Promise<number> =>
        rig.time(rig.command("collector", job, ["--isolation", level]));
      const loop = (count: number): Promise<number> => time(rig.python("open_files.py", listing, count));
      starts.push(await time(["true"]));
      const shortMs = await loop(FEW_OPENS);
      opens.push((1000 * ((await loop(FEW_OPENS + more)) - shortMs)) / more);
    }
  }
  return figures.map(({ level, starts, opens }): Row => ({
    title: `Start-up and time per open at \`${level}\``,
    rounds,
    cells: { collector: `${summarise(starts, "ms", 0)}; ${summarise(opens, "µs", 0)}` },
    result: `${median(starts).toFixed(0)} ms, ${median(opens).toFixed(0)} µs`,
    target: "none",
    met: true,
  }));
};
