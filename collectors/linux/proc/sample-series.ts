import type { ResourceSample } from "@/lib/events/types";

const MAX_POINTS = 240;

interface Point {
  sample: ResourceSample;
  /** How many samples it stands for. */
  weight: number;
}

/** A time series of bounded length: when it is full, neighbours merge. Peaks survive, and CPU is averaged. */
export class SampleSeries {
  private points: Point[] = [];
  private stride = 1;

  add(sample: ResourceSample): void {
    const point = { sample, weight: 1 };
    const last = this.points.at(-1);
    if (last && last.weight < this.stride) {
      this.points[this.points.length - 1] = merge(last, point);
      return;
    }
    if (this.points.length === MAX_POINTS) this.halve();
    this.points.push(point);
  }

  samples(): ResourceSample[] {
    return this.points.map(({ sample }) => ({ ...sample, cpu_percent: Math.round(sample.cpu_percent) }));
  }

  private halve(): void {
    this.points = this.points.flatMap((point, index, points) => {
      const next = points[index + 1];
      return index % 2 === 0 && next ? [merge(point, next)] : [];
    });
    this.stride *= 2;
  }
}

function merge(a: Point, b: Point): Point {
  const weight = a.weight + b.weight;
  return {
    weight,
    sample: {
      at_ms: b.sample.at_ms,
      rss_bytes: Math.max(a.sample.rss_bytes, b.sample.rss_bytes),
      cpu_percent: (a.sample.cpu_percent * a.weight + b.sample.cpu_percent * b.weight) / weight,
      processes: Math.max(a.sample.processes, b.sample.processes),
    },
  };
}
