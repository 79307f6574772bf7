"""Bootstraps a confidence interval for a mean, with RESAMPLES resamples, and saves it."""

import json
import random
import statistics
import sys
import time

resamples = int(sys.argv[1])
generator = random.Random(1)
data = [generator.lognormvariate(0, 1) for _ in range(2000)]

began = time.perf_counter()
means = [statistics.fmean(generator.choices(data, k=len(data))) for _ in range(resamples)]
computing = time.perf_counter() - began
cuts = statistics.quantiles(means, n=40)

with open("interval.json", "w") as output:
    json.dump({"low": cuts[0], "high": cuts[-1], "computing_seconds": computing}, output)
