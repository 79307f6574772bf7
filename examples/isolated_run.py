#!/usr/bin/env python3
"""A platform's launcher: systemd-run sets the limits, and sandbox-audit contains and records the job.

python3 isolated_run.py --analysis-id demo --memory 1G -- python3 analysis.py
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# The package lies beside the examples, so this works without installing it.
sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))

import sandbox_audit
from sandbox_audit import LaunchError

COLLECTOR_FAILED = 125


@dataclass(frozen=True)
class Run:
    exit_code: int
    result: dict[str, Any]
    """What `sandbox-audit run --result` wrote."""


def scope_command(properties: dict[str, object]) -> list[str]:
    """A scope, unlike a service, keeps the caller's folder, environment and streams."""
    systemd_run = shutil.which("systemd-run")
    if systemd_run is None:
        raise LaunchError("systemd-run is not on PATH")
    command = [systemd_run, "--system" if os.geteuid() == 0 else "--user", "--scope", "--quiet", "--collect"]
    # Versions that have this option would otherwise replace $NAME in the job's arguments.
    if (
        "--expand-environment"
        in subprocess.run([systemd_run, "--help"], capture_output=True, text=True).stdout
    ):
        command.append("--expand-environment=no")
    return command + [f"--property={name}={value}" for name, value in properties.items()]


def isolated_run(
    command: Sequence[str],
    *,
    analysis_id: str,
    memory: str = "2G",
    cpu: str = "100%",
    max_tasks: int = 512,
    policy: str = "default",
) -> Run:
    """Runs a command in the current folder. The limits cover the collector as well as the job."""
    scope = scope_command({"MemoryMax": memory, "MemorySwapMax": 0, "CPUQuota": cpu, "TasksMax": max_tasks})
    # systemd-run goes outside. Inside, it would ask systemd for a process that the collector cannot see.
    result = sandbox_audit.isolated_run(
        command, analysis_id=analysis_id, policy=policy, launcher=[*scope, "--"], inherit_streams=True
    )
    return Run(exit_code=result.exit_code, result=result.raw)


def main() -> int:
    parser = argparse.ArgumentParser(description="Run a command under systemd's limits and Sandbox Audit.")
    parser.add_argument("--analysis-id", required=True)
    parser.add_argument("--memory", default=argparse.SUPPRESS)
    parser.add_argument("--cpu", default=argparse.SUPPRESS)
    parser.add_argument("--max-tasks", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--policy", default=argparse.SUPPRESS)
    parser.add_argument("command", nargs="+")
    try:
        run = isolated_run(**vars(parser.parse_args()))
    except LaunchError as error:
        print(f"isolated_run: {error}", file=sys.stderr)
        return COLLECTOR_FAILED
    # The outcome tells a job that exits with 123 from one that the policy stopped.
    outcome, denied = run.result["outcome"], run.result["denials"]["total"]
    print(f"isolated_run: {outcome}, exit {run.exit_code}, {denied} denied", file=sys.stderr)
    return run.exit_code


if __name__ == "__main__":
    sys.exit(main())
