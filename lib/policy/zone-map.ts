import { componentsOf, PathMap } from "../text/path-map";
import { advance, matchDepth, startOf } from "./path-pattern";

/** A real path with everything below it. With `glob`, only what those further components match. */
export interface Area {
  path: string;
  glob?: readonly string[];
}

/** Finds the area that a path lies in. Of two areas with the same path, the later one stands. */
export class ZoneMap<T extends Area> {
  private readonly plain = new PathMap<T>();
  private readonly patterns: { area: T; glob: readonly string[]; base: string[] }[] = [];

  constructor(areas: Iterable<T> = []) {
    for (const area of areas) this.add(area);
  }

  add(area: T): void {
    const base = componentsOf(area.path);
    if (area.glob) this.patterns.push({ area, glob: area.glob, base });
    else this.plain.set(base, area);
  }

  /** The innermost. A pattern's area comes back with the path that it matched. */
  nearest(components: readonly string[]): T | undefined {
    return this.withPatterns(this.plain.nearest(components), components, (depth, other) => depth > other);
  }

  outermost(components: readonly string[]): T | undefined {
    return this.withPatterns(this.plain.outermost(components), components, (depth, other) => depth < other);
  }

  /** One that lies strictly below. Of a pattern, only the matches that were added as paths count. */
  below(components: readonly string[]): T | undefined {
    return this.plain.below(components);
  }

  /** A pattern that could match something below this folder, which lies in the pattern's own. */
  searchedAt(components: readonly string[]): T | undefined {
    return this.patterns.find(
      ({ glob, base }) =>
        base.every((name, index) => components[index] === name) &&
        components.slice(base.length).reduce((progress, name) => advance(glob, progress, name), startOf(glob))
          .size > 0,
    )?.area;
  }

  private withPatterns(
    plain: T | undefined,
    components: readonly string[],
    isBetter: (depth: number, other: number) => boolean,
  ): T | undefined {
    let best = plain;
    for (const { area, glob, base } of this.patterns) {
      if (!base.every((name, index) => components[index] === name)) continue;
      const depth = matchDepth(glob, components, base.length);
      if (depth === undefined || (best && !isBetter(depth, componentsOf(best.path).length))) continue;
      best = { ...area, path: `/${components.slice(0, depth).join("/")}` };
    }
    return best;
  }
}
