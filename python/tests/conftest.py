import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sandbox_audit import Client

CLI = Path(__file__).parents[2] / "dist/cli.js"


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A decoy HOME with a key, a folder to work in, and the built command on PATH."""
    for name in ["home/.ssh", "bin", "work"]:
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "home/.ssh/id_ed25519").write_text("decoy-key-material")
    (tmp_path / "bin/sandbox-audit").symlink_to(CLI)
    path = f"{tmp_path}/bin:/usr/bin:/bin:{Path(shutil.which('node')).parent}"
    own = {"SANDBOX_AUDIT_HOME": str(tmp_path / "own"), "SANDBOX_AUDIT_SENDER": "off"}
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in {"PATH": path, "HOME": str(tmp_path / "home"), **own}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def client(machine):
    token = os.urandom(24).hex()
    env = {**os.environ, "SANDBOX_AUDIT_ADMIN_TOKEN": token}
    with subprocess.Popen(
        [CLI, "serve", "--port", "0"], env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            ready = next(found for line in server.stdout if (found := re.search(r"ready at (\S+)", line)))
            yield Client(ready[1], token)
        finally:
            server.terminate()
