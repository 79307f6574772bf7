"""Runs in the guest: takes shell scripts from the host, one JSON object a line, and answers each."""

import json
import os
import pwd
import subprocess
import tempfile
import time

PORT = "/dev/virtio-ports/agent"
PATIENCE_SECONDS = 400
SET_UP = """
ln -s /opt/node /usr/local/bin/node
ln -s /opt/sandbox-audit/dist/cli.js /usr/local/bin/sandbox-audit
useradd --create-home ordinary
loginctl enable-linger ordinary
systemctl start "user@$(id -u ordinary).service"
"""


def execute(user: str, script: str) -> dict[str, object]:
    account = pwd.getpwnam(user)
    environment = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "HOME": account.pw_dir, "LANG": "C.UTF-8"}
    if account.pw_uid != 0:
        environment["XDG_RUNTIME_DIR"] = f"/run/user/{account.pw_uid}"
    # A scope of the user's own manager stands in for a login session, and keeps the script out of this service.
    manager = "--system" if account.pw_uid == 0 else "--user"
    scope = ["systemd-run", manager, "--scope", "--quiet", "--collect"]
    # Files, because a process left in the background would hold a pipe open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        status = subprocess.call(
            [*scope, "timeout", "--signal=KILL", str(PATIENCE_SECONDS), "sh", "-c", script],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd="/",
            env=environment,
            user=account.pw_uid,
            group=account.pw_gid,
            extra_groups=[],
        )
        stdout.seek(0)
        stderr.seek(0)
        return {
            "status": status,
            "stdout": stdout.read().decode(errors="replace"),
            "stderr": stderr.read().decode(errors="replace"),
        }


def main() -> None:
    subprocess.run(["sh", "-ec", SET_UP], check=True)
    while not os.path.exists(PORT):
        time.sleep(0.1)
    port = os.open(PORT, os.O_RDWR)
    with open("/dev/console", "w") as console:
        print("test agent ready", file=console)

    with open(port, "rb") as requests, open(port, "wb", closefd=False) as replies:
        while True:
            line = requests.readline()
            if not line:  # The host is not connected.
                time.sleep(0.05)
                continue
            request = json.loads(line)
            reply = {"id": request["id"], **execute(request["user"], request["script"])}
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()


main()
