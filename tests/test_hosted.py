"""Hosted models, against an OpenAI-compatible mock on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import reefsynth
from helpers import cli, spec_of
from reefsynth.authoring.author import author
from reefsynth.authoring.figures import normalise
from reefsynth.authoring.inputs import Entry
from reefsynth.authoring.models import Model
from reefsynth.authoring.schema import reply_schema
from reefsynth.conversation import Conversation
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.kinds import KINDS

KEY = "sk-never-on-disk"
TEXT = "Nine rocks on a ring of radius 5 ft"
RING = {"function": "ring", "kind": "rock", "count": 9, "radius": "5 ft", "centre": None}


def program(*calls, **more):
    calls = [{"words": "a ring"} | call for call in calls]
    return json.dumps({"unsupported": [], "remarks": [], "program": calls} | more)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if refused := next((name for name in self.server.refuses if name in request), None):
            status, body = 400, {"error": {"message": f"Unsupported parameter: '{refused}'"}}
        elif isinstance(reply := self.server.answer(request["messages"][1]["content"]), int):
            status, body = reply, {"error": {"message": f"bad key {KEY}"}}
        else:
            content, reason = reply if isinstance(reply, tuple) else (reply, "stop")
            status, body = 200, {"choices": [{"message": {"content": content}, "finish_reason": reason}]}
            body["usage"] = {"prompt_tokens": 1000, "completion_tokens": 30}
        self.send_response(status)
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.replies, server.refuses = [], [], []
        server.answer = lambda text: server.replies.pop(0)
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
        (program(RING, {"function": "set_lamps", "on": True, "words": "lamps on"}), "set_lamps is not asked for"),
        (program(RING | {"kind": "coral"}), "rock is named and was left out"),
        (program(RING | {"kind": "file:///etc/passwd"}), "there is no"),
        (program(RING | {"colour": "red"}), "no such field"),
        (program(RING | {"count": 10**9}), "outside 1 to"),
        (program(*[RING] * 2001), "at most 2000"),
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
    endpoint.answer = {"a whale": program(unsupported=["a whale"]), normalise(TEXT): program(RING)}.get
    done = cli("author", "in.txt", "--json", "--model", "mock", cwd=tmp_path)
    refused, written = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1 and (refused["status"], refused["spec"]) == ("refused", None)
    assert "whale" in refused["message"] and (written["status"], written["description"]) == ("ok", TEXT)

    endpoint.shutdown()
    endpoint.server_close()
    done = cli("author", "--describe", TEXT, "--describe", "sand", "--json", "--model", "mock", cwd=tmp_path)
    assert done.returncode == 1 and json.loads(done.stdout) == written
    assert "cannot reach the model" in done.stderr and done.stderr.count("\n") == 1


def rocks(text):
    return program({"function": "scatter", "kind": "rock", "count": int(text.split()[0]), "words": "rocks"})


def batch(folder, counts, say=print):
    return list(author([Entry("test", f"{count} rocks") for count in counts], "mock", folder, say))


def test_requests_overlap_up_to_the_limit_and_results_keep_their_order(endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("REEFSYNTH_CONCURRENCY", "4")
    together, room, said = threading.Barrier(4, timeout=20), threading.Semaphore(4), []

    def answer(text):
        assert room.acquire(blocking=False)
        together.wait()
        room.release()
        return rocks(text)

    endpoint.answer, counts = answer, [*range(2, 14), 5, 2]
    assert [int(result.spec.program[0].count) for result in batch(tmp_path, counts, said.append)] == counts
    assert said == ["mock: 12 replies, 12,000 tokens in, 360 tokens out"]


def test_rate_limits_and_server_errors_are_retried(endpoint, tmp_path):
    endpoint.replies = [429, 503, 429, program(RING)]
    assert write(tmp_path).spec and len(endpoint.requests) == 4


@pytest.mark.parametrize("bad", [400, 413, 429, 500, ("", "content_filter")])
def test_one_bad_description_never_stops_the_batch(endpoint, tmp_path, bad):
    endpoint.answer = lambda text: bad if text == "3 rocks" else rocks(text)
    results = batch(tmp_path, [2, 3, 4])
    assert [bool(result.spec) for result in results] == [True, False, True]
    assert results[1].message and KEY not in results[1].message and len(endpoint.requests) <= 8


def test_an_endpoint_that_fails_everything_ends_the_batch_early(endpoint, tmp_path):
    endpoint.answer = lambda text: 400
    with pytest.raises(ReefsynthError, match="could not serve"):
        batch(tmp_path, range(2, 2000))
    assert len(endpoint.requests) < 500


def test_a_reply_that_never_comes_is_given_up_on(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("reefsynth.authoring.hosted.TIMEOUT_S", 0.1)
    monkeypatch.setattr("reefsynth.authoring.hosted.RETRIES", 1)
    over = threading.Event()
    endpoint.answer = lambda text: over.wait() and 500
    message = write(tmp_path).message
    over.set()
    assert "timed out" in message and len(endpoint.requests) == 2


def test_the_cache_key_covers_the_endpoint_and_the_prompt(endpoint, tmp_path, monkeypatch):
    endpoint.replies, paths = [program(RING)] * 3, set()
    paths.add(write(tmp_path).path)
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{endpoint.server_port}/other/v1")
    paths.add(write(tmp_path).path)
    monkeypatch.setattr("reefsynth.authoring.prompt.TELL", "Reworded.")
    assert len(paths | {write(tmp_path).path}) == 3


def test_a_repair_round_fits_the_documented_context(endpoint, tmp_path):
    endpoint.replies = [program(RING | {"radius": None}), program(RING)]
    write(tmp_path)
    request = endpoint.requests[-1]
    characters = len(json.dumps(request["messages"])), len(json.dumps(request["response_format"]))
    assert characters[0] / 3 < 4096 and sum(characters) / 3 < 16_384  # a token is three characters or more


def test_a_question_is_answered_without_sending_the_scene(endpoint):
    endpoint.replies = [program({"function": "tell", "about": "shipwreck", "words": "the wreck"})]
    with Model("mock", print) as model:
        talk = Conversation(spec_of("put_object(kind=shipwreck, at=(41.5, -27.5))"), model, 10)
        assert talk.hear("where is the wreck?") == ["1 shipwreck: at (41.5, -27.5)."]
    assert "41.5" not in json.dumps(endpoint.requests)


def test_the_schema_is_within_what_strict_mode_accepts():
    def walk(node):
        assert not {"default", "oneOf", "allOf", "pattern", "prefixItems"} & node.keys()
        if node.get("type") == "object":
            assert node["additionalProperties"] is False and node["required"] == list(node["properties"])
        children = [*node.get("properties", {}).values(), *node.get("$defs", {}).values(), *node.get("anyOf", [])]
        return 1 + sum(map(walk, children + ([node["items"]] if "items" in node else [])))

    assert 100 < walk(reply_schema(KINDS)) < 5000


def test_each_mission_role_asks_its_own_model_and_a_pick_that_was_not_offered_is_refused(endpoint):
    def answer(question):
        yes = question.endswith("oyster_survey:")
        return json.dumps({"picks": ["follow_path(bed)" if question.endswith("Plan:") else "yes" if yes else "no"]})

    endpoint.answer = answer
    with reefsynth.Missions(model="small", role_models={"plan": "large"}) as missions:
        steps = missions.plan("Survey the bed.").plan.steps
        assert [step.call for step in steps] == ["plan_coverage(bed)", "follow_path(bed)", "go_near_surface()"]
        assert [request["model"] for request in endpoint.requests] == ["small"] * 5 + ["large"]
        endpoint.answer = lambda _: '{"picks": ["rm -rf"]}'
        with pytest.raises(reefsynth.ReefsynthError, match="no answer from among the choices"):
            missions.evaluate("Map it.")
