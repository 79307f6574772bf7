import asyncio
import pickle
import re
import subprocess
from pathlib import Path

import pytest
from sandbox_audit import LaunchError, RunError, RunOptions, isolated_run, isolated_run_async

READ_KEY = ["sh", "-c", "cat ~/.ssh/id_ed25519"]


def test_arguments_input_and_output_stay_as_they_are(tmp_path):
    script = 'cat; printf "%s %s \\377" "$1" "$MODE"; pwd >&2; exit 123'
    (tmp_path / "other").mkdir()
    command = ["sh", "-c", script, "sh", "--x $HOME"]
    result = isolated_run(command, cwd=tmp_path / "other", input="é ", env={"MODE": "a=b"}, analysis_id="-a")
    assert (result.outcome, result.exit_code, result.analysis_id) == ("completed", 123, "-a")
    assert result.stdout == "é --x $HOME a=b \ufffd"
    assert str(tmp_path / "other") in result.stderr


def test_a_stopped_job_is_a_result_unless_it_is_checked():
    result = isolated_run(READ_KEY)
    assert (result.outcome, result.ok, result.stdout) == ("stopped", False, "")
    assert result.denials.by_severity["critical"] == 1
    with pytest.raises(RunError, match="stopped.*id_ed25519") as raised:
        isolated_run(READ_KEY, check=True)
    assert pickle.loads(pickle.dumps(raised.value)).result.exit_code == 123


def test_a_timeout_and_a_bad_value_are_results():
    assert isolated_run(["sleep", "60"], timeout=0.5).outcome == "timed_out"
    refused = isolated_run(["true"], memory="lots")
    assert (refused.outcome, "--memory" in refused.cause) == ("refused", True)


def test_a_policy_that_is_a_path_is_a_file():
    Path("strict").write_text("version: 1\nprocesses: { blocked_programs: [id] }")
    assert isolated_run(["sh", "-c", "id"], policy=Path("./strict")).denials.by_severity["medium"] > 0


def test_mistakes_are_named(monkeypatch):
    with pytest.raises(TypeError, match="list of arguments"):
        isolated_run("true")
    with pytest.raises(TypeError, match="'timeot'"):
        isolated_run(["true"], timeot=1)
    monkeypatch.setenv("PATH", "/nonexistent")
    with pytest.raises(LaunchError, match="not on PATH"):
        isolated_run(["true"])


def test_every_flag_of_run_is_an_option():
    usage = subprocess.check_output(["sandbox-audit", "run", "--help"], text=True)
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  --(?:no-)?([\w-]+)", usage, re.MULTILINE)}
    assert flags - {"result", "label"} == set(RunOptions.__annotations__) - {"labels"}


def test_cancelling_ends_even_a_job_that_ignores_the_signal():
    async def cancel():
        script = "trap '' TERM; exec 9>held; flock 9; : >ready; while sleep 0.1; do :; done"
        task = asyncio.create_task(isolated_run_async(["sh", "-c", script], timeout=100))
        while not Path("ready").exists():
            assert not task.done()
            await asyncio.sleep(0.05)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    subprocess.run(["flock", "--wait", "20", "held", "true"], check=True)


@pytest.mark.parametrize("run", [isolated_run, lambda *a, **k: asyncio.run(isolated_run_async(*a, **k))])
def test_only_the_end_of_a_flood_is_kept(run):
    result = run(["sh", "-c", "yes | head -c 50000000; printf end"], input=b"x" * 1_000_000, max_output=1000)
    assert (result.ok, result.truncated, len(result.stdout)) == (True, True, 1000)
    assert result.stdout.endswith("y\nend")
    assert not run(["echo", "short"]).truncated
    with pytest.raises(LaunchError, match="no folder"):
        run(["true"], cwd="absent")
