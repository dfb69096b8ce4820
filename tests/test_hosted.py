"""Hosted models, against an OpenAI-compatible mock on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from helpers import cli
from reefsynth.authoring.author import author
from reefsynth.authoring.inputs import Entry
from reefsynth.authoring.schema import reply_schema
from reefsynth_library.errors import ReefsynthError

KEY = "sk-never-on-disk"
TEXT = "Nine rocks on a ring of radius 5 ft"
RING = {"function": "ring", "kind": "rock", "count": 9, "radius": "5 ft", "centre": None}


def program(*calls, **more):
    return json.dumps({"unsupported": [], "remarks": [], "program": calls} | more)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if refused := next((name for name in self.server.refuses if name in request), None):
            status, body = 400, {"error": {"message": f"Unsupported parameter: '{refused}'"}}
        elif isinstance(reply := self.server.replies.pop(0), int):
            status, body = reply, {"error": {"message": f"bad key {KEY}"}}
        else:
            content, reason = reply if isinstance(reply, tuple) else (reply, "stop")
            status, body = 200, {"choices": [{"message": {"content": content}, "finish_reason": reason}]}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.replies, server.refuses = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server
        server.shutdown()


def write(folder, text=TEXT, model="mock"):
    return next(author([Entry("test", text)], model, folder, print))


def test_a_spec_is_cached_by_description_and_model_and_holds_no_key(endpoint, tmp_path):
    endpoint.replies = [program(RING)] * 2
    first = write(tmp_path)
    assert float(first.spec.program[0].radius) == pytest.approx(1.524)
    assert write(tmp_path) == first and len(endpoint.requests) == 1
    assert write(tmp_path, model="other").path != first.path
    assert KEY not in first.path.read_text()


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("import os; os.system('touch pwned')", "no program"),
        (" \n" * 999, "no program"),
        (None, "no program"),
        (('{"program": [', "length"), "cut off"),
        (program({"function": "exec", "code": "1"}), "no function 'exec'"),
        (program(RING | {"radius": "NaN"}), "not a number"),
        (program(RING | {"radius": None}), "figure 5 was not understood"),
        (program(RING, {"function": "set_water", "visibility": 7}), "figure 7 is not in the description"),
        (program(RING | {"radius": 5}), "5 ft"),
        (program(), "asks for nothing"),
    ],
)
def test_a_bad_reply_is_repaired_or_refused_and_never_cached(endpoint, tmp_path, reply, fault):
    endpoint.replies = [reply] * 3
    assert fault in write(tmp_path).message
    assert len(endpoint.requests) == 3 and not list(tmp_path.iterdir())
    assert fault in endpoint.requests[1]["messages"][-1]["content"]
    endpoint.replies = [reply, f"```json\n{program(RING)}\n```"]
    assert write(tmp_path).spec


def test_a_model_that_refuses_max_tokens_and_temperature_still_serves(endpoint, tmp_path):
    endpoint.refuses, endpoint.replies = ["max_tokens", "temperature"], [program(RING)]
    assert write(tmp_path).spec and "max_completion_tokens" in endpoint.requests[-1]


@pytest.mark.parametrize("status", [401, 404])
def test_an_endpoints_error_names_the_cause_and_not_the_key(endpoint, tmp_path, status):
    endpoint.replies = [status]
    with pytest.raises(ReefsynthError, match=r"127\.0\.0\.1") as caught:
        write(tmp_path)
    assert KEY not in str(caught.value)


def test_author_prints_a_line_each_and_an_unreachable_endpoint_loses_nothing(endpoint, tmp_path):
    (tmp_path / "in.txt").write_text(f"a whale\n{TEXT}\n")
    endpoint.replies = [program(unsupported=["a whale"]), program(RING)]
    done = cli("author", "in.txt", "--json", "--model", "mock", cwd=tmp_path)
    refused, written = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and (refused["status"], refused["spec"]) == ("refused", None)
    assert "whale" in refused["message"] and (written["status"], written["description"]) == ("ok", TEXT)

    endpoint.shutdown()
    endpoint.server_close()
    done = cli("author", "--describe", TEXT, "--describe", "sand", "--json", "--model", "mock", cwd=tmp_path)
    assert done.returncode == 1 and json.loads(done.stdout) == written
    assert "cannot reach the model" in done.stderr and done.stderr.count("\n") == 1


def test_the_schema_is_within_what_strict_mode_accepts():
    def walk(node):
        assert not {"default", "oneOf", "allOf", "pattern", "prefixItems"} & node.keys()
        if node.get("type") == "object":
            assert node["additionalProperties"] is False and node["required"] == list(node["properties"])
        children = [*node.get("properties", {}).values(), *node.get("$defs", {}).values(), *node.get("anyOf", [])]
        return 1 + sum(map(walk, children + ([node["items"]] if "items" in node else [])))

    assert 100 < walk(reply_schema()) < 5000
