// The order of the source folders, and the ESLint rule that holds imports to it.
import { isBuiltin } from "node:module";
import { posix, relative } from "node:path";

const under = (parent, names) => names.split(" ").map((name) => `${parent}/${name}`);

/** These do no I/O, so the collector and the browser can both load them. */
const PURE = [
  "lib/text",
  "lib/events",
  "lib/policy",
  ...under("lib/policy", "engine parse recorded exceptions explain lint suggest"),
  "lib/evidence",
];
const NODE = [...PURE, ...under("lib/node", "system net log-formats")];
const CONSOLE = [
  ...NODE,
  "db",
  ...under(
    "lib/console",
    "base access http records webhooks events runs policies reviews approvals operations ingest",
  ),
];
const COLLECTOR = [
  ...NODE,
  ...under("collectors", "linux recorder delivery sandbox"),
  ...under("collectors/sandbox", "git protection view home launcher isolation limits network hooks gate"),
  ...under("collectors", "plan backends backends/sampled backends/sensors backends/host backends/container"),
  ...under("collectors", "addons run cli library entries"),
];
const COMPONENTS = [
  ...PURE,
  "components",
  ...under("components", "ui events imports exceptions replay policies runs analyses reviews approvals"),
  ...under("components", "learning rollout settings webhooks reference shell"),
];

/** A folder may import those that come before it in any one of these lists. */
const STACKS = [[...CONSOLE, "server"], [...CONSOLE, "app"], [...COMPONENTS, "app"], COLLECTOR];

/** The packages that only some folders may import. */
const RESERVED = [
  { packages: /^(pg|drizzle-orm)(\/|$)/, folders: /^(db|lib\/console|server)\// },
  { packages: /^@electric-sql\//, folders: /^db\// },
  { packages: /^(next|react|react-dom)(\/|$)/, folders: /^(app|components|lib\/console|server)\// },
  { packages: /^koffi(\/|$)/, folders: /^(collectors\/linux|lib\/node\/system)\// },
];

/** The innermost listed folder that holds the path. */
function layerOf(path) {
  const holders = STACKS.flat().filter((folder) => `${path}/`.startsWith(`${folder}/`));
  return holders.sort((a, b) => b.length - a.length)[0];
}

function whyRefused(file, specifier, isTypeOnly) {
  const layer = layerOf(file);
  if (!layer) return `${posix.dirname(file)} has no place in the order of scripts/lint/layers.js.`;
  if (!/^(@\/|\.)/.test(specifier)) {
    const isReserved = RESERVED.some(
      ({ packages, folders }) => packages.test(specifier) && !folders.test(file),
    );
    const isImpure = COMPONENTS.includes(layer) && isBuiltin(specifier) && specifier !== "node:crypto";
    return isReserved || isImpure ? `${layer} may not import ${specifier}.` : undefined;
  }
  const path = specifier.startsWith("@/")
    ? posix.normalize(specifier.slice(2))
    : posix.join(file, "..", specifier);
  const target = layerOf(path);
  // The lifecycle and the addons see a backend only through its interface.
  if (target?.startsWith("collectors/backends/") && /^collectors\/(addons\/|run\/(?!parts\.ts))/.test(file))
    return "Only collectors/run/parts.ts chooses a backend.";
  const isBefore = (stack) => stack.includes(target) && stack.indexOf(target) <= stack.indexOf(layer);
  if (path === "package.json" || STACKS.some(isBefore)) return undefined;
  // The two exceptions: components show the console's replies, and the command line starts the console.
  if (file.startsWith("components/") && isTypeOnly && /^(lib|db)\//.test(path)) return undefined;
  if (file.startsWith("collectors/cli/commands/") && target === "server") return undefined;
  return `${layer} may not import ${target ?? path}: see "Layout" in docs/architecture.md.`;
}

export const layers = {
  create(context) {
    const file = relative(context.cwd, context.filename);
    function check(node) {
      if (typeof node.source?.value !== "string") return;
      const isTypeOnly = node.type === "TSImportType" || (node.importKind ?? node.exportKind) === "type";
      const message = whyRefused(file, node.source.value, isTypeOnly);
      if (message) context.report({ node, message });
    }
    return {
      "ImportDeclaration, ImportExpression, TSImportType, ExportNamedDeclaration, ExportAllDeclaration":
        check,
    };
  },
};
