interface Node {
  /** All that is below it is in the set, so it needs no children. */
  whole: boolean;
  children: Map<string, Node>;
}

/** With this many entries in it, any folder that may be taken whole is. */
export const CROWD = 40;
const MAX_ENTRIES_APART = 200;
const MAX_NODES = 50_000;

const newNode = (): Node => ({ whole: false, children: new Map() });
const namesOf = (path: string): string[] => (path === "/" ? [""] : path.split("/"));

/** A set of path prefixes, in a policy's spelling, that trades crowds of entries for their folder. */
export class PrefixTree {
  private readonly root = newNode();
  private size = 0;

  constructor(private readonly mayTakeWhole: (folder: string) => boolean) {}

  /** False when there is no room for it. */
  add(path: string): boolean {
    const names = namesOf(path);
    let node = this.root;
    for (const [depth, name] of names.entries()) {
      if (node.whole) return true;
      let child = node.children.get(name);
      if (!child) {
        if (node.children.size + 1 >= CROWD && this.mayTakeWhole(names.slice(0, depth).join("/") || "/"))
          break;
        if (node.children.size >= MAX_ENTRIES_APART || this.size >= MAX_NODES) return false;
        node.children.set(name, (child = newNode()));
        this.size++;
      }
      node = child;
    }
    this.size -= sizeBelow(node);
    node.whole = true;
    node.children.clear();
    return true;
  }

  /** Sorted, with none below another. From the deepest up, a folder stands for `enough` entries or more. */
  prefixes(enough: (folder: string) => number = () => Infinity): string[] {
    const collect = (node: Node, path: string): string[] => {
      const folder = path || "/";
      if (node.whole) return [folder];
      const below = [...node.children].flatMap(([name, child]) => collect(child, `${path}/${name}`));
      return below.length >= enough(folder) && this.mayTakeWhole(folder) ? [folder] : below;
    };
    return [...this.root.children].flatMap(([name, node]) => collect(node, name)).sort();
  }
}

function sizeBelow({ children }: Node): number {
  return [...children.values()].reduce((sum, child) => sum + 1 + sizeBelow(child), 0);
}
