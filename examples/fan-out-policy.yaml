# The default limit grows with the machine's cores. This one is the same everywhere.
version: 1
extends: default
process_limits:
  max_fanout: 30
