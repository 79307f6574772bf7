export function componentsOf(path: string): string[] {
  return path === "/" ? [] : path.slice(1).split("/");
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  if (!path.startsWith(folder)) return false;
  return folder === "/" || path.length === folder.length || path[folder.length] === "/";
}

export function lastComponent(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

interface Node<T> {
  value?: T;
  /** Any one value stored further down. */
  valueBelow?: T;
  children: Map<string, Node<T>>;
}

/** Values keyed by sequences of components. A look-up costs the same however many are stored. */
export class PathMap<T> {
  private readonly root: Node<T> = { children: new Map() };

  set(components: readonly string[], value: T): void {
    let node = this.root;
    for (const component of components) {
      node.valueBelow ??= value;
      let child = node.children.get(component);
      if (!child) node.children.set(component, (child = { children: new Map() }));
      node = child;
    }
    node.value = value;
  }

  /** The value of the longest stored prefix. */
  nearest(components: readonly string[]): T | undefined {
    let node: Node<T> | undefined = this.root;
    let found = node.value;
    for (const component of components) {
      node = node.children.get(component);
      if (!node) break;
      found = node.value ?? found;
    }
    return found;
  }

  /** The value of the shortest stored prefix. */
  outermost(components: readonly string[]): T | undefined {
    let node: Node<T> | undefined = this.root;
    for (const component of components) {
      if (node.value !== undefined) break;
      node = node.children.get(component);
      if (!node) return undefined;
    }
    return node.value;
  }

  /** A value stored strictly below these components. */
  below(components: readonly string[]): T | undefined {
    let node: Node<T> | undefined = this.root;
    for (const component of components) node = node?.children.get(component);
    return node?.valueBelow;
  }
}

/** Paths, each with all that lies below it. */
export class PathSet {
  private readonly paths = new PathMap<string>();

  constructor(paths: Iterable<string>) {
    for (const path of paths) this.paths.set(componentsOf(path), path);
  }

  /** Whether this is one of them, or lies below one. */
  covers(path: string): boolean {
    return this.paths.outermost(componentsOf(path)) !== undefined;
  }

  /** Whether this lies strictly below one of them. */
  encloses(path: string): boolean {
    return (this.paths.outermost(componentsOf(path)) ?? path) !== path;
  }

  /** Whether one of them lies strictly below this. */
  hasBelow(path: string): boolean {
    return this.paths.below(componentsOf(path)) !== undefined;
  }
}

/** Those that lie below no other, each once. */
export function outermostPaths(paths: readonly string[]): string[] {
  const all = new PathSet(paths);
  return [...new Set(paths)].filter((path) => !all.encloses(path));
}
