"""Makes each kind of request to a server of its own, and prints what came of it."""
import http.client, http.server, socketserver, threading, urllib.request


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


def attempt(name, use):
    try:
        print(name, use())
    except PermissionError:
        print(name, "denied")


def kept_alive():
    connection = http.client.HTTPConnection("127.0.0.1", 8103)
    for _ in range(3):
        connection.request("GET", "/client?q=hidden", body=b"GET /body HTTP/1.1\r\n")
        reply = connection.getresponse()
        reply.read()
    return reply.status


socketserver.ThreadingTCPServer.daemon_threads = socketserver.ThreadingTCPServer.allow_reuse_address = True
server = socketserver.ThreadingTCPServer(("127.0.0.1", 8103), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
attempt("urllib", lambda: urllib.request.urlopen("http://127.0.0.1:8103/urllib?q=hidden").status)
attempt("client", kept_alive)
