/** Such as `1 run` or `1,200 events`. By hand, because the first use of a locale costs milliseconds. */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${count === 1 ? noun : plural}`;
}
