// npm runs this after `npm ci` and `npm install` in a checkout, where nothing needs building yet. It also runs it
// before it packs or links the folder, as it does to install from a git URL, and only then says where the package is.
import process from "node:process";
import { bootstrap, fail } from "./bootstrap.js";

/** Meant for the npm that called this one. They would send the build's own install elsewhere, or back here. */
const CALLERS_SETTINGS = /^npm_(package_resolved|config_(global|location|prefix|dry_run|omit|json))$/i;

const { npm_package_resolved: source, _PACOTE_NO_PREPARE_: gitUrl } = process.env;

// For a global install from git, npm links to its temporary clone, deletes the clone, and reports success.
if (gitUrl && source === "null") {
  fail("npm would install a link to a folder that it then deletes. Add --install-links to the command.");
}

if (source) {
  for (const name of Object.keys(process.env)) {
    if (CALLERS_SETTINGS.test(name)) Reflect.deleteProperty(process.env, name);
  }
  await bootstrap();
}
