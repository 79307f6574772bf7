#!/usr/bin/env python3
"""A platform's launcher: systemd-run sets the limits, and sandbox-audit contains and records the job.

    python3 isolated_run.py --analysis-id demo --memory 1G -- python3 analysis.py
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

COLLECTOR_FAILED = 125
SIGNAL_BASE = 128


class LaunchError(Exception):
    """The collector never started, so neither did the job."""


@dataclass(frozen=True)
class Run:
    exit_code: int
    result: dict[str, Any]
    """What `sandbox-audit run --result` wrote."""


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise LaunchError(f"{name} is not on PATH")
    return path


def scope_command(properties: dict[str, object]) -> list[str]:
    """A scope, unlike a service, keeps the caller's folder, environment and streams."""
    systemd_run = find_program("systemd-run")
    command = [systemd_run, "--system" if os.geteuid() == 0 else "--user", "--scope", "--quiet", "--collect"]
    # Versions that have this option would otherwise replace $NAME in the job's arguments.
    if "--expand-environment" in subprocess.run([systemd_run, "--help"], capture_output=True, text=True).stdout:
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
    with tempfile.TemporaryDirectory() as folder:
        result_file = Path(folder).resolve() / "result.json"
        audit = [find_program("sandbox-audit"), "run", f"--analysis-id={analysis_id}", f"--policy={policy}"]
        # systemd-run goes outside. Inside, it would ask systemd for a process that the collector cannot see.
        status = subprocess.call([*scope, "--", *audit, "--result", str(result_file), "--", *command])
        try:
            result = json.loads(result_file.read_text())
        except (OSError, ValueError):
            raise LaunchError(f"systemd-run ended with status {status} before the collector started") from None
    return Run(exit_code=status if status >= 0 else SIGNAL_BASE - status, result=result)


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
