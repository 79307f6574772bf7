import { createHash } from "node:crypto";
import { createReadStream, existsSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import dockerignore from "@balena/dockerignore";
import { encodeBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { messageOf, UserError } from "@/lib/node/system/errors";

const HASH_DIGITS = 16;

/** The engines prefer different ones, so only a lone file can be relied on to hold for both. */
function ignoreRules(dockerfile: string): string {
  const beside = [".containerignore", ".dockerignore"];
  const files = beside
    .flatMap((name) => [join(dirname(dockerfile), name), dockerfile + name])
    .filter(existsSync);
  const texts = new Set(files.map((file) => readFileSync(file, "utf8")));
  return texts.size === 1 && files.some((file) => file.endsWith("/.dockerignore")) ? [...texts].join("") : "";
}

/** Of the Dockerfile and all in its folder that `.dockerignore` leaves: names, modes, links and contents. */
export async function hashBuildContext(dockerfile: string): Promise<string> {
  const root = dirname(dockerfile);
  const hash = createHash("sha256");
  async function addFolder(
    folder: string,
    isIgnored: (name: string) => boolean,
    mayReturn: boolean,
  ): Promise<void> {
    for (const { path, type } of listFolder(folder).sort((a, b) => (a.path < b.path ? -1 : 1))) {
      const name = path.slice(root.length).replace(/^\//, "");
      if (!isIgnored(name)) {
        const status = linkStatus(path);
        const link = type === "link" ? readlinkSync(encodeBytes(path)) : null;
        hash.update(JSON.stringify([name, status?.mode, status?.isFile() && status.size, link]));
        if (status?.isFile())
          for await (const chunk of createReadStream(encodeBytes(path))) hash.update(chunk as Buffer);
      }
      if (type === "folder" && (mayReturn || !isIgnored(name))) await addFolder(path, isIgnored, mayReturn);
    }
  }
  try {
    const rules = ignoreRules(dockerfile);
    const filter = dockerignore({ ignorecase: false }).add(rules);
    hash.update(JSON.stringify([readFileSync(dockerfile, "latin1"), rules]));
    // A `!` rule can bring back something below an ignored folder.
    await addFolder(root, (name) => filter.ignores(name), /^\s*!/m.test(rules));
  } catch (error) {
    throw new UserError(`Cannot read the build context ${root}: ${messageOf(error)}`);
  }
  return hash.digest("hex").slice(0, HASH_DIGITS);
}
