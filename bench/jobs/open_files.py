"""Opens the paths listed in LIST, in order and round again, COUNT times in all."""

import itertools
import os
import sys

listing, count = sys.argv[1], int(sys.argv[2])
with open(listing, "rb") as lines:
    paths = lines.read().splitlines()

for path in itertools.islice(itertools.cycle(paths), count):
    os.close(os.open(path, os.O_RDONLY))
