// `npm run test:vm`: set up, then hand over to the runner, which needs the installed packages.
// The arguments go to Vitest. It needs Linux on x64, qemu-system-x86 and e2fsprogs. The first run builds a Debian 12
// image in ~/.cache/sandbox-audit, which also needs root, debootstrap, and a mirror in apt's sources or DEBIAN_MIRROR.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

await bootstrap();
process.exit(
  await run(process.execPath, ["--import", "tsx", "scripts/vm/main.ts", ...process.argv.slice(2)]),
);
