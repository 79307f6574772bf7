version: 1
extends: default
fs_reads:
  blocked_prefixes: [/data/private, ~/notes]
fs_writes:
  protected_paths: [.env]
network:
  blocked_domains: [paste.test, "*.tunnel.test"]
process_limits: { max_depth: 6 }
quarantine_at: high
