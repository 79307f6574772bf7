"""Starts `sandbox-audit run`, and reads its result."""

import asyncio
import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .options import Path, RunOptions, flags_for
from .output import Tail, feed, feed_async
from .result import Denials, LaunchError, RunResult

if TYPE_CHECKING:
    from typing_extensions import Unpack

_GRACE_SECONDS = 5
"""How long a cancelled job has to end by itself. Then its collector is killed, and the job with it."""
_SIGNAL_BASE = 128
_MAX_OUTPUT = 16 * 2**20


@dataclass(frozen=True)
class _Launch:
    argv: list[str]
    result_file: str

    def read_result(self, status: int, stdout: Tail, stderr: Tail, check: bool) -> RunResult:
        try:
            with open(self.result_file, encoding="utf-8") as file:
                raw = json.load(file)
        except (OSError, ValueError):
            message = f"{self.argv[0]} ended with status {status} before the job started. {stderr.text}"
            raise LaunchError(message.rstrip()) from None
        result = RunResult(
            run_id=raw["run_id"],
            analysis_id=raw["analysis_id"],
            outcome=raw["outcome"],
            exit_code=status if status >= 0 else _SIGNAL_BASE - status,
            cause=raw["cause"] and raw["cause"]["message"],
            stdout=stdout.text,
            stderr=stderr.text,
            truncated=stdout.is_truncated or stderr.is_truncated,
            denials=Denials(raw["denials"]["total"], raw["denials"]["by_severity"], raw["worst_denial"]),
            run_url=raw["run_url"],
            review_url=raw["review_url"],
            raw=raw,
        )
        if check:
            result.check()
        return result


@contextlib.contextmanager
def _prepare(
    command: Sequence[Path], cwd: Path | None, launcher: Sequence[str], options: RunOptions
) -> Iterator[_Launch]:
    if isinstance(command, str | bytes):
        raise TypeError('The command is a list of arguments. For a shell, pass ["sh", "-c", script].')
    flags = flags_for(options)
    program = shutil.which("sandbox-audit")
    if program is None:
        raise LaunchError("sandbox-audit is not on PATH")
    if cwd is not None and not os.path.isdir(cwd):
        raise LaunchError(f"There is no folder {os.fspath(cwd)}")
    with tempfile.TemporaryDirectory(prefix="sandbox-audit-") as folder:
        file = os.path.join(os.path.realpath(folder), "result.json")
        run = [os.path.abspath(program), "run", f"--result={file}", *flags]
        yield _Launch([*launcher, *run, "--", *(os.fspath(word) for word in command)], file)


def _streams(input: bytes | None, inherit: bool) -> tuple[int | None, int | None]:
    """For standard input, and for the other two."""
    stdin = subprocess.PIPE if input is not None else None if inherit else subprocess.DEVNULL
    return stdin, None if inherit else subprocess.PIPE


def isolated_run(
    command: Sequence[Path],
    *,
    cwd: Path | None = None,
    input: str | bytes | None = None,
    check: bool = False,
    inherit_streams: bool = False,
    max_output: int = _MAX_OUTPUT,
    launcher: Sequence[str] = (),
    **options: "Unpack[RunOptions]",
) -> RunResult:
    """Runs a job in `cwd`. One that is stopped or refused is a result too, unless `check` is set.

    With `inherit_streams` the job uses this process's streams. The collector runs under `launcher`.
    """
    data = input.encode() if isinstance(input, str) else input
    stdin, output = _streams(data, inherit_streams)
    stdout, stderr = Tail(max_output), Tail(max_output)
    with (
        _prepare(command, cwd, launcher, options) as launch,
        subprocess.Popen(launch.argv, cwd=cwd, stdin=stdin, stdout=output, stderr=output) as process,
        ThreadPoolExecutor(3) as threads,
    ):
        try:
            threads.submit(feed, process.stdin, data)
            readers = [
                threads.submit(stdout.read, process.stdout),
                threads.submit(stderr.read, process.stderr),
            ]
            process.wait()
            for reader in readers:
                reader.result()
        except BaseException:
            process.terminate()
            try:
                process.wait(_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                pass
            finally:
                process.kill()
            raise
        return launch.read_result(process.returncode, stdout, stderr, check)


async def isolated_run_async(
    command: Sequence[Path],
    *,
    cwd: Path | None = None,
    input: str | bytes | None = None,
    check: bool = False,
    inherit_streams: bool = False,
    max_output: int = _MAX_OUTPUT,
    launcher: Sequence[str] = (),
    **options: "Unpack[RunOptions]",
) -> RunResult:
    """The same for asyncio. Cancelling it ends the job."""
    data = input.encode() if isinstance(input, str) else input
    stdin, output = _streams(data, inherit_streams)
    stdout, stderr = Tail(max_output), Tail(max_output)
    with _prepare(command, cwd, launcher, options) as launch:
        process = await asyncio.create_subprocess_exec(
            *launch.argv, cwd=cwd, stdin=stdin, stdout=output, stderr=output
        )
        # It goes on reading after a cancellation, so that a job which prints as it ends is not blocked.
        ended = asyncio.gather(
            feed_async(process.stdin, data),
            stdout.read_async(process.stdout),
            stderr.read_async(process.stderr),
            process.wait(),
        )
        try:
            await asyncio.shield(ended)
        except asyncio.CancelledError:
            try:
                with contextlib.suppress(ProcessLookupError):
                    process.terminate()
                await asyncio.wait([ended], timeout=_GRACE_SECONDS)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
            await ended
            raise
        return launch.read_result(await process.wait(), stdout, stderr, check)
