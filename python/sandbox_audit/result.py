"""What a run ended with."""

from dataclasses import dataclass, field
from typing import Any, Literal

Outcome = Literal["completed", "stopped", "timed_out", "refused", "failed"]


@dataclass(frozen=True)
class Denials:
    total: int
    by_severity: dict[str, int]
    worst: dict[str, Any] | None
    """The event of the first among the most severe."""


@dataclass(frozen=True)
class RunResult:
    run_id: str
    analysis_id: str | None
    outcome: Outcome
    """It tells a job that exits with 123 from one that the policy stopped."""
    exit_code: int
    cause: str | None
    """Why the job was stopped or refused, or which limit ended it."""
    stdout: str
    stderr: str
    """The job's, and then the collector's summary."""
    truncated: bool
    """One of the two streams was longer than `max_output`, and only its end is here."""
    denials: Denials
    run_url: str | None
    review_url: str | None
    raw: dict[str, Any] = field(repr=False)
    """All that `--result` wrote."""

    @property
    def ok(self) -> bool:
        return self.outcome == "completed" and self.exit_code == 0

    def check(self) -> None:
        if not self.ok:
            raise RunError(self)


class RunError(Exception):
    """With `check=True`: the job did not complete with status 0."""

    def __init__(self, result: RunResult) -> None:
        # The result is the only argument, so that the error can be pickled by a pool of processes.
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        result = self.result
        ending = f"The run ended as {result.outcome}, with status {result.exit_code}."
        return f"{ending} {result.cause or ''}".rstrip()


class LaunchError(Exception):
    """The collector never started, so neither did the job."""
