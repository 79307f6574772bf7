// Stands in for koffi in the bundles that every run loads. The package's own loader takes about 8 ms to choose
// a binary, and a run loads it three times, so the usual choice is tried first.
import { createRequire } from "node:module";
import type Koffi from "koffi";
import { builtFile } from "./built-files";

function load(): typeof Koffi {
  const fromCollector = createRequire(builtFile("cli.js"));
  try {
    return fromCollector(
      `@koromix/koffi-linux-${process.arch}/linux_${process.arch}/koffi.node`,
    ) as typeof Koffi;
  } catch {
    return fromCollector("koffi") as typeof Koffi;
  }
}

export default load();
