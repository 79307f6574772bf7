// Bundling drops the licence files of the code that it takes in, so they are gathered in one file.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { WASM_FILES } from "@/collectors/addons/scan/parsers";
import { FOR_NODE } from "./build-options";

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/@]+(?=\/)/;
/** Next keeps copies of other packages inside itself. */
const VENDORED = "node_modules/next/dist/compiled";

const filesUnder = (folder: string): string[] => readdirSync(folder, { recursive: true, encoding: "utf8" });

/** Next does not say what it bundled, so its imports are followed here as well. */
async function importedFiles(): Promise<string[]> {
  const { metafile } = await build({
    ...FOR_NODE,
    entryPoints: [
      ...["app/**/*.ts", "app/**/*.tsx", "instrumentation-client.ts"],
      ...[
        "collectors/cli/main.ts",
        "collectors/sandbox/gate/worker.ts",
        "collectors/sandbox/launcher/main.ts",
      ],
      ...["collectors/library/index.ts", "collectors/addons/scan/scanner.ts", "db/embedded/child.ts"],
    ],
    external: [...FOR_NODE.external, "next", "*.css"],
    // As Next does. A package's CommonJS build may import other packages than its modules do.
    mainFields: ["module", "main"],
    format: "esm",
    splitting: true,
    outdir: "unused",
    write: false,
    metafile: true,
    logLevel: "error",
  });
  return Object.keys(metafile.inputs);
}

async function shippedPackages(): Promise<string[]> {
  const grammars = Object.values(WASM_FILES).map((file) => join("node_modules", file));
  const files = [...(await importedFiles()), ...grammars, ...filesUnder("dist/console")];
  const installed = files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []);
  const vendored = filesUnder(VENDORED)
    .filter((file) => file.endsWith("/LICENSE"))
    .map((file) => join(VENDORED, dirname(file)));
  // Tailwind's base styles are in the console's stylesheet.
  return [...new Set([...installed, ...vendored, "node_modules/tailwindcss"])].filter(existsSync).sort();
}

function describePackage(folder: string): { title: string; licence: string } {
  const file = join(folder, "package.json");
  const manifest = (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {}) as {
    version?: string;
    license?: string;
  };
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), "utf8").trim());
  if (texts.length === 0 && !manifest.license)
    throw new Error(`${folder} is bundled, but states no licence.`);
  return {
    title: [folder.replace(/.*node_modules\//, ""), manifest.version].join(" ").trim(),
    licence: texts.join("\n\n") || `${manifest.license}, as package.json says. There is no licence file.`,
  };
}

const titlesByLicence = new Map<string, Set<string>>();
for (const { title, licence } of (await shippedPackages()).map(describePackage)) {
  titlesByLicence.set(licence, (titlesByLicence.get(licence) ?? new Set<string>()).add(title));
}
const sections = [...titlesByLicence].map(([licence, titles]) => `${[...titles].join("\n")}\n\n${licence}`);
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  `${["This folder holds code from the packages below.", ...sections].join(`\n\n${"=".repeat(80)}\n`)}\n`,
);
