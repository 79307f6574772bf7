import { execFileSync } from "node:child_process";
import { writeSourceTree } from "../real-jobs";
import { compare } from "../report";
import { inCheckout, interleave, type Contender } from "../rig";
import { grouped, scaled, type Case } from "./case";

const REPOSITORY_FILES = 50_000;

function startupWith(title: string, flags: string[]): Case {
  return async (rig, { rounds = 20 }) => {
    const measure = (contender: Contender): Promise<number> =>
      rig.time(rig.command(contender, ["true"], flags));
    // Warms the page cache.
    await interleave(1, measure);
    const figures = await interleave(rounds, measure);
    return compare({ title, figures, unit: "ms", digits: 0, against: "srt", limit: 0.4 });
  };
}

export const startup = startupWith("Start-up of `true`", []);
export const startupWithPolicy = startupWith("Start-up of `true`, with a policy file", [
  "--policy",
  inCheckout("bench/policy.yaml"),
]);

export const startupInRepository: Case = (rig, settings) => {
  const files = scaled(REPOSITORY_FILES, settings);
  writeSourceTree(rig.scratch, files);
  const commit = "git -c user.name=Bench -c user.email=bench@bench.test -c gc.auto=0 commit -qm first";
  execFileSync("sh", ["-c", `git init -q && git add -A && ${commit} && sync -f .`], { cwd: rig.scratch });
  return startupWith(`Start-up of \`true\`, in a repository of ${grouped(files)} files`, [])(rig, settings);
};
