import type { BadLine } from "@/lib/events/imported";

const MAX_LISTED = 100;

export class BadLines {
  count = 0;
  readonly first: BadLine[] = [];

  add(line: number, message: string): void {
    this.count++;
    if (this.first.length < MAX_LISTED) this.first.push({ line, message });
  }

  clear(): void {
    this.count = this.first.length = 0;
  }
}
