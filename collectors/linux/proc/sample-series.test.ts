import { expect, test } from "vitest";
import { SampleSeries } from "./sample-series";

test("a week of samples becomes at most 240 even points that keep the peak", () => {
  const series = new SampleSeries();
  const week = 7 * 24 * 3600;
  for (let second = 1; second <= week; second++) {
    series.add({
      at_ms: second * 1000,
      rss_bytes: second === 777 ? 9 : 1,
      cpu_percent: (second % 2) * 100,
      processes: 1,
    });
  }
  const samples = series.samples();
  expect(samples.length).toBeGreaterThan(120);
  expect(samples.length).toBeLessThanOrEqual(240);
  expect(samples.slice(0, -1).every(({ at_ms }, index) => at_ms === (index + 1) * samples[0].at_ms)).toBe(
    true,
  );
  expect(samples[0]).toMatchObject({ rss_bytes: 9, cpu_percent: 50 });
  expect(samples.at(-1)!.at_ms).toBe(week * 1000);
});
