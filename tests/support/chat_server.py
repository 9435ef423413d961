"""A scripted OpenAI-compatible server on loopback.

A script takes a Request and returns a Reply, or just the content of a completion: text, or a dict to send as JSON.

    server = chat_server(lambda request: scores(request, 4))
    repjudge("judge", "rows.jsonl", *server.flags)
"""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    number: int  # In order of arrival, from 0.
    time: float = field(default_factory=time.monotonic)

    @property
    def model(self) -> str:
        return self.body["model"]

    @property
    def text(self) -> str:
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def aspects(self) -> list[str]:
        """In the order in which the prompt asks for them."""
        return re.findall(r'"([^"]+)": \{"reason"', self.body["messages"][0]["content"])

    def parts(self, tag: str) -> list[str]:
        """What the prompt has in each such tag: question, response, reference, context, response_A or response_B."""
        return [text for _, text in re.findall(rf"<({tag}-[0-9a-f]{{10}})>\n(.*?)\n</\1>", self.text, re.DOTALL)]

    def part(self, tag: str) -> str:
        (only,) = self.parts(tag)
        return only


@dataclass
class Reply:
    body: Any  # Bytes go as they are, and anything else as JSON.
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    blank_lines_for: float = 0  # Seconds of keep-alive before the body.


HANG_UP = Reply(b"", status=0)


def completion(
    content: Any, finish: str | None = "stop", usage: dict[str, Any] | None = None, model: str = "", **message: Any
) -> Reply:
    text = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return Reply({"choices": [choice], "model": model, "usage": usage})


def failure(status: int, message: str, headers: dict[str, str] | None = None, **labels: Any) -> Reply:
    return Reply({"error": {"message": message, **labels}}, status, headers or {})


def scores(request: Request, score: Any | Callable[[str, str], Any], quote: str | None = None) -> dict[str, Any]:
    """A well-formed verdict. `score` may depend on the response and the aspect. It quotes the response."""

    def verdict(response: str) -> dict[str, Any]:
        given = {aspect: score(response, aspect) if callable(score) else score for aspect in request.aspects}
        cited = response if quote is None else quote
        aspects = {name: {"reason": f"worth {value}", "quote": cited, "score": value} for name, value in given.items()}
        return aspects | {"overall_comment": "a comment"}

    verdicts = [verdict(response) for response in request.parts("response")]
    return verdicts[0] if len(verdicts) == 1 else {f"item_{n + 1}": item for n, item in enumerate(verdicts)}


def prefer(request: Request, winner: str, quote: str | None = None) -> dict[str, Any]:
    return {
        "reason": f"{winner} it is",
        "quote": request.part("question") if quote is None else quote,
        "winner": winner,
    }


def in_turn(*replies: Any) -> Callable[[Request], Any]:
    """A script that gives these in order of arrival, and then repeats the last. Each may be a script itself."""

    def script(request: Request) -> Any:
        reply = replies[min(request.number, len(replies) - 1)]
        return reply(request) if callable(reply) else reply

    return script


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "ChatServer"

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        if reply is HANG_UP:
            self.close_connection = True
            return
        payload = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        blank_lines = int(reply.blank_lines_for * 20)
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(blank_lines + len(payload)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for _ in range(blank_lines):
            self.wfile.write(b"\n")
            time.sleep(0.05)
        self.wfile.write(payload)

    def log_message(self, *_: Any) -> None:
        pass


class ChatServer(ThreadingHTTPServer):
    request_queue_size = 1024
    block_on_close = False

    def __init__(self, script: Callable[[Request], Any]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script
        self.requests: list[Request] = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.flags = ["--base-url", self.url, "--llm", "scripted"]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, path: str, headers: dict[str, str], body: dict[str, Any]) -> Reply:
        with self.lock:
            request = Request(path, headers, body, len(self.requests))
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(request)
        finally:
            with self.lock:
                self.in_flight -= 1
        if isinstance(reply, Reply):
            return reply
        usage = {"prompt_tokens": len(request.text.encode()) // 4, "completion_tokens": 50}
        return completion(reply, usage=usage, model=request.model)

    def stop(self) -> None:
        self.shutdown()
        self.server_close()
