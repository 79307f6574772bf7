// `npm run test:arm64`: the collector's core tests on an emulated arm64 processor, with Debian's arm64 kernel.
// The arguments go to Vitest. It needs qemu-system-arm, e2fsprogs and cpio, and at first what scripts/test-vm.js needs
// to build an image.
import process from "node:process";
import { bootstrap, run } from "./bootstrap.js";

await bootstrap();
process.exit(
  await run(process.execPath, ["--import", "tsx", "scripts/vm/arm64.ts", ...process.argv.slice(2)]),
);
