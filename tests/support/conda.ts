import { fileURLToPath } from "node:url";

/** The conda environment that the long form of the everyday tests takes its tools from. */
export const CONDA_PREFIX = fileURLToPath(
  new URL("../../node_modules/.cache/everyday-conda", import.meta.url),
);
