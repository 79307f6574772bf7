"""Run jobs under Sandbox Audit, and read what they did. It needs the `sandbox-audit` command on PATH."""

from .client import ApiError, Client
from .options import RunOptions
from .result import Denials, LaunchError, Outcome, RunError, RunResult
from .run import isolated_run, isolated_run_async

__all__ = [
    "ApiError",
    "Client",
    "Denials",
    "LaunchError",
    "Outcome",
    "RunError",
    "RunOptions",
    "RunResult",
    "isolated_run",
    "isolated_run_async",
]
