import { compare } from "../report";
import { inCheckout, interleave, type Contender } from "../rig";
import type { Case } from "./case";

function startupWith(title: string, flags: string[]): Case {
  return async (rig, { rounds = 20 }) => {
    const measure = (contender: Contender): Promise<number> =>
      rig.time(rig.command(contender, ["true"], flags));
    // Warms the page cache.
    await interleave(1, measure);
    const figures = await interleave(rounds, measure);
    return compare({ title, figures, unit: "ms", digits: 0, against: "srt", limit: 0.6 });
  };
}

export const startup = startupWith("Start-up of `true`", []);
export const startupWithPolicy = startupWith("Start-up of `true`, with a policy file", [
  "--policy",
  inCheckout("bench/policy.yaml"),
]);
