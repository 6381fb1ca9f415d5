"""A proxy on loopback that stands between a job and a store, and misbehaves on request."""

import contextlib
import http.client
import http.server
import threading

from servers import HOST


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        with self.server.lock:
            self.server.requests.append((self.command, self.path, self.headers.get("range")))
            fault = self.server.decide(self)
        self.close_connection = fault in ("drop", "lose", "cut")
        if fault == "drop":
            return
        if fault in ("busy", "forbid"):
            return self.answer(503 if fault == "busy" else 403, [("content-length", "0")], b"")
        with contextlib.closing(http.client.HTTPConnection(HOST, self.server.target)) as connection:
            connection.request(self.command, self.path, data, dict(self.headers))
            response = connection.getresponse()
            body = response.read()
        if fault == "lose":
            return
        headers = {name.lower(): value for name, value in response.getheaders()}
        for name in ("transfer-encoding", "connection"):
            headers.pop(name, None)
        headers.setdefault("content-length", str(len(body)))
        self.answer(response.status, headers.items(), body[:len(body) // 2] if fault == "cut" else body)

    def answer(self, status, headers, body):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay


class Proxy(http.server.ThreadingHTTPServer):
    """`decide` sees each request, and gives None or a fault: "busy" (503), "forbid" (403), "drop" (before the store
    hears of it), "lose" (after the store has acted) or "cut" (halfway through the answer)."""

    request_queue_size = 128

    def __init__(self, target, decide=lambda request: None, tls=None):
        super().__init__((HOST, 0), Handler)
        self.target, self.decide = target, decide
        self.lock = threading.Lock()
        self.requests = []
        self.origin = f"{'https' if tls else 'http'}://{HOST}:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def bytes_asked_for(self):
        spans = [span.removeprefix("bytes=").split("-") for _, _, span in self.requests if span]
        return sum(int(last) - int(first) + 1 for first, last in spans)

    def handle_error(self, *_):
        """Jobs that fail hang up in the middle of requests."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
