"""A Chat Completions server on loopback that plays a script for each model name.

A script is a generator. It yields a `ScriptedReply`, and is sent the request that follows it.
When it ends, the model attempts completion. The demo, the tests and the benchmarks all use this.
"""

import itertools
import json
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]
_numbers = itertools.count(1)


@dataclass
class ScriptedReply:
    """Chunks are sent as events, and strings as they are. An error has one chunk, its body."""

    chunks: Iterable[Json | str]
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    ends: bool = True  # with usage figures and [DONE]
    call_id: str | None = None


@dataclass
class ModelRequest:
    raw: str
    headers: dict[str, str]
    received: float
    answered: float = 0

    @cached_property
    def body(self) -> Json:
        return dict(json.loads(self.raw))

    @property
    def news(self) -> str:
        """What has been said since the model last spoke."""
        messages = reversed(self.body["messages"])
        recent = list(itertools.takewhile(lambda m: m["role"] != "assistant", messages))
        return "\n".join(str(message["content"]) for message in reversed(recent))


Script = Generator[ScriptedReply, ModelRequest, None]


def playing(turns: Iterable[ScriptedReply]) -> Callable[[], Script]:
    """A script that gives these replies, whatever it is told."""

    def script() -> Script:
        yield from (turn for turn in turns)  # a generator, since requests are sent to it

    return script


def chunk(finish: str | None = None, **delta: Any) -> Json:
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def say(text: str) -> ScriptedReply:
    return ScriptedReply([chunk(content=text), chunk("stop")])


def use(*calls: tuple[str, Json]) -> ScriptedReply:
    fragments = [
        {
            "index": index,
            "id": f"call_{next(_numbers):08}",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(calls)
    ]
    return ScriptedReply(
        [chunk(tool_calls=fragments), chunk("tool_calls")], call_id=str(fragments[0]["id"])
    )


def call(tool: str, /, **arguments: Any) -> ScriptedReply:
    return use((tool, arguments))


def block(old: str, new: str) -> str:
    return f"------- SEARCH\n{old}\n=======\n{new}\n+++++++ REPLACE\n"


def read(path: str) -> ScriptedReply:
    return call("read_file", path=path)


def write(path: str, content: str) -> ScriptedReply:
    return call("write_to_file", path=path, content=content)


def edit(path: str, old: str, new: str) -> ScriptedReply:
    return call("replace_in_file", path=path, diff=block(old, new))


def shell(command: str, **more: Any) -> ScriptedReply:
    return call("execute_command", command=command, **more)


def finish(result: str = "Done.") -> ScriptedReply:
    return call("attempt_completion", result=result)


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.latency = 0.0  # seconds before each reply
        self.requests = defaultdict[str, list[ModelRequest]](list)
        self.errors: list[BaseException] = []
        self._scripts: dict[str, Script] = {}
        self._last: dict[str, ScriptedReply] = {}
        self._locks = defaultdict[str, threading.Lock](threading.Lock)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def script(self, script: Callable[[], Script], name: str | None = None) -> None:
        self._scripts[name or script.__name__] = script()
        self._last.pop(name or script.__name__, None)

    def play(self, name: str, *turns: ScriptedReply) -> None:
        self.script(playing(turns), name)

    def name_of(self, request: ModelRequest) -> str:
        return str(request.body["model"])

    def answer(self, request: ModelRequest) -> ScriptedReply:
        name = self.name_of(request)
        self.requests[name].append(request)
        with self._locks[name]:
            last = self._last.get(name)
            # A client that was killed before it saved a reply gets the same one again.
            if last is None or last.call_id is None or last.call_id in request.raw:
                script = self._scripts[name]
                try:
                    self._last[name] = script.send(request) if last else next(script)
                except StopIteration:
                    self._last[name] = finish()
            return self._last[name]

    def handle_error(self, *_: object) -> None:
        error = sys.exception()
        if error and not isinstance(error, ConnectionError):
            self.errors.append(error)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        size = int(self.headers["Content-Length"])
        raw = self.rfile.read(size)
        if len(raw) < size:
            raise ConnectionError
        request = ModelRequest(raw.decode(), dict(self.headers), time.monotonic())
        try:
            turn = self.server.answer(request)
        except Exception as error:
            self.server.errors.append(error)
            turn = ScriptedReply([{"error": {"message": f"The script failed: {error!r}"}}], 400)
        time.sleep(self.server.latency)
        self._send(turn, {"prompt_tokens": size // 4, "completion_tokens": 25})
        request.answered = time.monotonic()

    def _send(self, turn: ScriptedReply, usage: Json) -> None:
        is_stream = turn.status == 200
        kind = "text/event-stream" if is_stream else "application/json"
        self.send_response(turn.status)
        for name, value in {
            "Content-Type": kind,
            "Transfer-Encoding": "chunked",
            **turn.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        ending: list[Json | str] = [{"choices": [], "usage": usage}, "data: [DONE]\n\n"]
        for item in itertools.chain(turn.chunks, ending if is_stream and turn.ends else []):
            if not isinstance(item, str):
                item = f"data: {json.dumps(item)}\n\n" if is_stream else json.dumps(item)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(item.encode()), item.encode()))
            if not isinstance(turn.chunks, list):  # a generator sets its own pace
                self.wfile.flush()
        self.wfile.write(b"0\r\n\r\n")
        self.wfile.flush()

    def log_message(self, format: str, *args: Any) -> None:
        pass
