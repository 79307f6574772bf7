import { existsSync } from "node:fs";
import { CONDA_PREFIX } from "@/tests/support/conda";
import { run } from "../bootstrap.js";

const PACKAGES = ["python=3.12", "numpy", "pandas", "uv", "pnpm", "jupyter_core", "nbconvert", "ipykernel"];

/** Installs the tools that Debian lacks, before the tests lose the network. Gives an exit status. */
export async function installCondaTools(): Promise<number> {
  if (existsSync(`${CONDA_PREFIX}/conda-meta/history`)) return 0;
  return run("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    CONDA_PREFIX,
    "--channel",
    "conda-forge",
    ...PACKAGES,
  ]);
}
