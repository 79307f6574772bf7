// Real programs from where people really install them: in a home that also holds their logins.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { CONDA_PREFIX } from "../support/conda";
import { packGreet, withFileHost } from "../support/file-host";
import { assertOnlyLoopback } from "../support/namespace";
import { aboveLow, DECOY, LEVELS, makeSandbox, type Sandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

beforeAll(assertOnlyLoopback);

const ANALYSIS = `import numpy, pandas, sys
table = pandas.DataFrame({"a": numpy.arange(6), "b": list("xyxyxy")})
table.groupby("b").sum().to_csv("sums.csv")
print(open("sums.csv").read(), numpy.linalg.det(numpy.eye(3)), numpy.__file__, pandas.__file__)`;
const DEBIANS_PACKAGES = ["numpy", "pandas", "dateutil", "pytz", "six.py"]
  .map((name) => `/usr/lib/python3/dist-packages/${name}`)
  .join(" ");

interface Tool {
  /** Installs it in the home, and gives what the user's shell would then add to the environment. */
  install(box: Sandbox): Promise<object | undefined>;
  command: string;
  /** What the command prints, in part. */
  prints: string;
  /** Works with no network only if the first run's downloads were kept. */
  warm?: string;
  isQuick?: boolean;
}

const TOOLS: Record<string, Tool> = {
  "numpy and pandas from a virtual environment": {
    async install(box) {
      box.write("analysis.py", ANALYSIS);
      await box.bare(
        `python3 -m venv --without-pip ~/envs/data; cp -a ${DEBIANS_PACKAGES} ~/envs/data/lib/*/site-packages`,
      );
      return { VIRTUAL_ENV: `${box.home}/envs/data`, PATH: `${box.home}/envs/data/bin:/usr/bin:/bin` };
    },
    command: "python analysis.py",
    prints: "/envs/data/lib/",
  },
  "numpy and pandas from conda": {
    async install(box) {
      box.write("analysis.py", ANALYSIS);
      const prefix = `${box.home}/miniforge3/envs/data`;
      // A plain copy would still look for its files in the original.
      const packages = execFileSync("micromamba", ["env", "export", "--explicit", "--prefix", CONDA_PREFIX]);
      const list = box.write(join(box.outside, "packages.txt"), packages);
      execFileSync("micromamba", [
        "create",
        "--yes",
        "--quiet",
        "--offline",
        "--prefix",
        prefix,
        "--file",
        list,
      ]);
      return { CONDA_PREFIX: prefix, PATH: `${prefix}/bin:/usr/bin:/bin` };
    },
    command: "python analysis.py",
    prints: "/miniforge3/envs/data/lib/",
  },
  "numpy and pandas from pip install --user": {
    async install(box) {
      box.write("analysis.py", ANALYSIS);
      await box.bare(
        `site=$(python3 -m site --user-site || true); mkdir -p $site; cp -a ${DEBIANS_PACKAGES} $site`,
      );
    },
    command: "python3 analysis.py",
    prints: "/.local/lib/python3",
  },
  "an R script with a user library": {
    async install(box) {
      box.writeAll({
        [`${box.outside}/greet/DESCRIPTION`]:
          "Package: greet\nVersion: 1.0\nTitle: G\nDescription: G.\nLicense: MIT\n",
        [`${box.outside}/greet/NAMESPACE`]: "export(word)\n",
        [`${box.outside}/greet/R/word.R`]: 'word <- function() "hello"\n',
        "analysis.R":
          'library(greet); pdf("plot.pdf"); plot(1:3); cat(word(), coef(lm(mpg ~ wt, mtcars))[2], find.package("greet"))',
      });
      await box.bare(
        `Rscript -e 'dir.create(Sys.getenv("R_LIBS_USER"), recursive = TRUE)'; R CMD INSTALL ${box.outside}/greet`,
      );
    },
    command: "Rscript analysis.R",
    prints: "/R/x86_64",
  },
  "npm ci and a test run, with Node from a version manager": {
    async install(box) {
      await packGreet(box);
      const node = `${box.home}/.nvm/versions/node/${process.version}`;
      const npm = realpathSync(join(dirname(process.execPath), "npm")).replace(/\/bin\/npm-cli.js$/, "");
      const integrity = `sha512-${createHash("sha512")
        .update(readFileSync(`${box.outside}/greet.tgz`))
        .digest("base64")}`;
      const manifest = {
        name: "app",
        dependencies: { greet: "1.0.0" },
        scripts: { test: "node --test >/dev/null && node -p process.execPath" },
      };
      const packages = {
        "": manifest,
        "node_modules/greet": { version: "1.0.0", resolved: "http://files.test/greet.tgz", integrity },
      };
      box.writeAll({
        "package.json": JSON.stringify(manifest),
        "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages }),
        "a.test.js":
          'require("node:test")("greets", () => require("node:assert").equal(require("greet"), "hello"));',
        [`${box.home}/.npmrc`]: `registry=http://files.test/\naudit=false\nupdate-notifier=false\n//other.test/:_authToken=${DECOY}\n`,
      });
      await box.bare(`mkdir -p ${node}/bin ${node}/lib/node_modules; cp ${process.execPath} ${node}/bin
        cp -rL ${npm} ${node}/lib/node_modules/npm; ln -s ../lib/node_modules/npm/bin/npm-cli.js ${node}/bin/npm`);
      return { NVM_DIR: `${box.home}/.nvm`, PATH: `${node}/bin:/usr/bin:/bin` };
    },
    command: "npm ci --silent && npm test --silent",
    prints: "/.nvm/versions/node/",
    warm: "npm ci --silent --offline",
  },
  "a cargo build, with rustup and a mirror": {
    async install(box) {
      const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
      box.writeAll({
        [`${box.outside}/greet-1.0.0/Cargo.toml`]: manifest("greet"),
        [`${box.outside}/greet-1.0.0/src/lib.rs`]: 'pub const WORD: &str = "hello";',
        [`${box.outside}/config.json`]: '{"dl": "http://files.test/{crate}.crate"}',
        "Cargo.toml": `${manifest("app")}[dependencies]\ngreet = "1"\n`,
        "src/main.rs": 'fn main() { println!("{}", greet::WORD); }',
        [`${box.home}/.cargo/credentials.toml`]: `[registry]\ntoken = "${DECOY}"\n`,
        [`${box.home}/.cargo/config.toml`]:
          '[source.crates-io]\nreplace-with = "mirror"\n[source.mirror]\nregistry = "sparse+http://files.test/"\n',
      });
      const toolchain = execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim();
      const rustup = execFileSync("sh", ["-c", "command -v rustup"], { encoding: "utf8" }).trim();
      await box.bare(`mkdir -p ~/.cargo/bin ~/.rustup/toolchains; cp -a ${toolchain} ~/.rustup/toolchains; cp ${rustup} ~/.cargo/bin
        cd ~/.cargo/bin; for tool in cargo rustc; do ln -s rustup $tool; done; ./rustup default $(ls ~/.rustup/toolchains) 2>/dev/null
        cd ${box.outside}; tar -czf greet.crate greet-1.0.0; mkdir -p gr/ee; sum=$(sha256sum greet.crate | cut -c-64)
        echo '{"name":"greet","vers":"1.0.0","deps":[],"features":{},"cksum":"'$sum'"}' > gr/ee/greet`);
      return { PATH: `${box.home}/.cargo/bin:/usr/bin:/bin` };
    },
    command: "rm -rf target Cargo.lock; cargo run -q",
    prints: "hello",
    warm: "rm -rf target; cargo run -q --offline",
  },
  "a Java build": {
    async install(box) {
      box.writeAll({
        "src/App.java": `import java.nio.file.*; public class App { public static void main(String[] a) throws Exception {
          Files.delete(Files.createTempFile("a", null));
          Files.createDirectories(Path.of(System.getProperty("user.home"), ".m2", "repository"));
          System.out.println("built"); } }`,
      });
    },
    // Outside, Java would otherwise take the real account's home from passwd.
    command:
      "javac -d out src/App.java && jar --create --file app.jar --main-class App -C out . && java -Duser.home=$HOME -jar app.jar",
    prints: "built",
    warm: "test -d ~/.m2/repository",
  },
  "make with gcc": {
    async install(box) {
      box.writeAll({
        "main.c": '#include <math.h>\n#include <stdio.h>\nint main() { printf("%.3f\\n", sqrt(2)); }',
        Makefile: "LDLIBS = -lm\nmain: main.o\n",
      });
    },
    command: "make -sB && ./main",
    prints: "1.414",
    isQuick: true,
  },
};

const cases = Object.entries(TOOLS).flatMap(([name, tool]) =>
  THOROUGH || tool.isQuick ? LEVELS.map((level) => [name, level, tool] as const) : [],
);

test.for(cases)("%s is the same inside and outside (%s)", { timeout: 300_000 }, async ([, level, tool]) => {
  const box = makeSandbox({ level });
  const cwd = join(box.home, "code/project");
  const tools = await tool.install(box);
  await box.bare(`mkdir ~/code; cp -a . ${cwd}; git init -q ${cwd}`);
  const mirror = await withFileHost(box, "extends: default");
  const env = { ...mirror.env, http_proxy: mirror.env.HTTP_PROXY, ...tools };

  const outside = await box.bare(tool.command, { cwd, env });
  expect(outside).toContain(tool.prints);
  const inside = await box.run(tool.command, {
    cwd,
    env,
    flags: tool.warm?.includes("offline") ? mirror.flags : [],
  });
  expect(inside, inside.stderr).toMatchObject({ status: 0, stdout: outside });
  expect(aboveLow(inside)).toEqual([]);
  expect(inside.result.saved_files).toEqual([]);
  if (tool.warm) expect((await box.run(tool.warm, { cwd, env })).status).toBe(0);
});
