"""Turns keyword arguments into the flags of `sandbox-audit run`, which checks their values."""

import os
from collections.abc import Iterable, Mapping
from typing import TypedDict

Path = str | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    """Each is the flag of the same name. Relative paths start from `cwd`."""

    analysis_id: str | None
    labels: Mapping[str, str] | None
    scratch: Path | None
    read: Iterable[Path] | None
    write: Iterable[Path] | None
    env: Mapping[str, str | None] | None
    """Added to the job's environment. None passes this process's value, and keeps it off the command line."""
    policy: Path | None
    enforce: bool
    dry_run: bool
    fail_closed: bool
    offline: bool
    isolation: str | None
    image: str | None
    dockerfile: Path | None
    keep_container: bool
    memory: str | None
    cpu: str | None
    max_tasks: int | None
    timeout: float | str | None
    """Seconds, or a time such as "10m"."""
    verify: bool
    inspect_output: bool
    runtime_hooks: bool
    snapshot: bool
    capture_output: bool
    """Shows reviewers the end of the output. The result has the output in any case."""
    violations: bool
    profile: Path | None
    audit_log: Path | None


def _words(name: str, value: object) -> list[str]:
    """The values of a flag, one for each time that it is given."""
    if isinstance(value, Mapping):
        return [str(key) if each is None else f"{key}={each}" for key, each in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [os.fspath(each) for each in value]
    if isinstance(value, os.PathLike):
        # Path drops a leading "./", and a bare name would be taken for a policy in the console.
        return [os.path.join(".", value) if name == "policy" else os.fspath(value)]
    return [format(value, "f") if isinstance(value, float) else str(value)]


def flags_for(options: RunOptions) -> list[str]:
    flags = []
    for name, value in options.items():
        if name not in RunOptions.__annotations__:
            raise TypeError(f"isolated_run() got an unexpected keyword argument {name!r}")
        flag = "--label" if name == "labels" else "--" + name.replace("_", "-")
        if name == "violations":
            flags += ["--no-violations"] if value is False else []
        elif value is True:
            flags.append(flag)
        elif value is not None and value is not False:
            # With "=", a value that starts with a dash stays a value.
            flags += [f"{flag}={word}" for word in _words(name, value)]
    return flags
