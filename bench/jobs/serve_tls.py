"""Serves /N, which is N bytes, over TLS at ADDRESS:443 for as long as COMMAND runs."""

import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

address, certificate, key, trusted, *command = sys.argv[1:]
BLOCK = memoryview(os.urandom(1 << 20))


class Download(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        size = int(self.path[1:].partition("?")[0])
        self.send_response(200)
        self.send_header("Content-Length", str(size))
        self.end_headers()
        for left in range(size, 0, -len(BLOCK)):
            self.wfile.write(BLOCK[:left])

    def log_message(self, *_: object) -> None:
        pass


server = ThreadingHTTPServer((address, 443), Download)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(certificate, key)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
trust = {"CURL_CA_BUNDLE": trusted, "API_KEY": os.urandom(20).hex()}
sys.exit(subprocess.call(command, env=environment | trust))
