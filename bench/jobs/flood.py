"""Tries to open COUNT distinct paths, none of which exists, spread over the folders in ROOT."""

import os
import sys

root, count = sys.argv[1], int(sys.argv[2])
folders = sorted(os.listdir(root))

for index in range(count):
    try:
        os.open(f"{root}/{folders[index % len(folders)]}/record-{index:07}.json", os.O_RDONLY)
    except FileNotFoundError:
        pass
