// Stands in for koffi in the bundles that every run loads. The package's own loader takes about 8 ms to choose
// a binary, and a run loads it twice, so the usual choice is tried first.
import type Koffi from "koffi";

/** The build defines it as the bundle's own `require`, which it would otherwise try to follow. */
declare const REQUIRE_UNBUNDLED: (name: string) => typeof Koffi;

function load(): typeof Koffi {
  try {
    return REQUIRE_UNBUNDLED(`@koromix/koffi-linux-${process.arch}/linux_${process.arch}/koffi.node`);
  } catch {
    return REQUIRE_UNBUNDLED("koffi");
  }
}

export default load();
