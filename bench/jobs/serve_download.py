"""Serves a download of SIZE bytes at ADDRESS:PORT for as long as COMMAND runs."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

address, port, size, *command = sys.argv[1:]
BLOCK = memoryview(os.urandom(1 << 20))


class Download(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Length", size)
        self.end_headers()
        for left in range(int(size), 0, -len(BLOCK)):
            self.wfile.write(BLOCK[:left])


server = HTTPServer((address, int(port)), Download)
threading.Thread(target=server.serve_forever, daemon=True).start()
# The machine's own proxy is out of reach here, and belongs to no contender.
environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
sys.exit(subprocess.call(command, env=environment))
