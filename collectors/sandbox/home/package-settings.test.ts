import { expect, test } from "vitest";
import { holdsNoSecret } from "../view/harmless";
import { keepSettings } from "./package-settings";

test.for([
  [
    "npm",
    "registry=https://a.test/\r\n//a.test/:_authToken=x\r\n@s:registry = https://b.test\r\n_auth=x",
    "registry=https://a.test/\n@s:registry = https://b.test\n",
  ],
  ["npm", "; note\nregistry=https://me:x@a.test/\nsave-exact=true\n", "save-exact=true\n"],
  [
    "pip",
    "[global]\nindex-url: https://a.test/simple\nproxy = p.test\nextra-index-url =\n  https://me:x@b.test\n",
    "[global]\nindex-url: https://a.test/simple\n",
  ],
  [
    "cargo",
    '[registries.a]\nindex = "https://a.test"\ntoken = "x"\n[env]\nA = "x"\n[build]\nrustflags = [\n  "-C",\n]\n',
    '[registries.a]\nindex = "https://a.test"\n[env]\n[build]\nrustflags = [\n  "-C",\n]\n',
  ],
] as const)("of %s's %j, the job gets %j", ([tool, text, kept]) =>
  expect(keepSettings(text, tool)).toBe(kept),
);

test.for([
  ["https://proxy.golang.org,direct", true],
  ["-O2 -march=native", true],
  ["https://token@a.test/simple", false],
  ["https://a.test/simple?key=1", false],
  ["https://dl.a.test/a1b2c3d4e5f6a7b8c9/simple", false],
  ["https://a.test/0b0e7a52-9d1c-4c55-8f0e-1f2a3b4c5d6e/simple", false],
  ["me:x@proxy.test", false],
  ["-Dsonar.login=x", false],
  ["-Dhttps.proxyPassword=x", false],
] as const)("%s holds no secret: %s", ([value, expected]) => expect(holdsNoSecret(value)).toBe(expected));
