import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "key": self.headers["Authorization"], "body": body})
        reply = self.server.replies.pop(0) if self.server.replies else self.server.default(body)
        if not isinstance(reply, tuple):
            content = reply if isinstance(reply, str) else json.dumps(reply)
            reply = 200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]})
        self.send_response(reply[0])
        self.send_header("Location", f"{self.server.url}/moved")
        self.end_headers()
        self.wfile.write(reply[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """A chat API on this machine. It gives its `replies` in turn: answers, or (status, body) pairs."""
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.requests, mock.replies = f"http://127.0.0.1:{mock.server_port}/v1", [], []
        Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()
