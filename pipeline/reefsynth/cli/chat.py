"""The chat's loop: instructions in; calls, a picture and a saved spec out."""

import re
import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import cv2

from reefsynth.assets.imported import save_with_files
from reefsynth.authoring.author import starting_spec
from reefsynth.authoring.checks import Refusal
from reefsynth.authoring.inputs import read_lines
from reefsynth.authoring.models import Model
from reefsynth.cli.terminal import draw, say
from reefsynth.conversation import Conversation
from reefsynth.files import replacing
from reefsynth.rendering.preview import Previewer
from reefsynth_library.errors import ReefsynthError, SceneError

HELP = "Type an instruction or a question. Enter flies on. The commands are undo, save [FILE], help and quit."
_SAVE = re.compile(r"save(?: (?:as |to )?[\"']?(\S+?|.+\.json)[\"']?)?", re.IGNORECASE)


class Chat:
    def __init__(self, conversation: Conversation, previewer: Previewer, out: Path, pictures: Path) -> None:
        self.conversation, self.previewer, self.out, self.pictures = conversation, previewer, out, pictures
        self.saved: set[Path] = set()
        self.turns = 0

    def turn(self, line: str) -> None:
        before, command = self.conversation.now, line.strip().removeprefix("/")
        if not command:
            self.conversation.wait()
        elif command.lower().rstrip(".") == "undo":
            self.conversation.undo()
        elif command.lower() in ("help", "?"):
            say(HELP)
        elif named := _SAVE.fullmatch(command):
            say(f"Saved {self.save(Path(named[1]).expanduser() if named[1] else self.out)}")
        else:
            say("\n".join(self.conversation.hear(line)))
        if self.conversation.now.spec is not before.spec:
            self.save(self.out)  # so that no ending loses a turn
        if self.conversation.now is not before:
            self.show()

    def save(self, path: Path) -> Path:
        if (path := _as_spec(path)).exists() and path not in self.saved:
            raise Refusal(f"{path} is there already; choose another name")
        try:
            save_with_files(self.conversation.now.spec, path)
        except OSError as error:
            raise Refusal(f"cannot write {path}: {error.strerror}; save under another name") from None
        self.saved.add(path)
        return path

    def show(self) -> None:
        now, self.turns = self.conversation.now, self.turns + 1
        image = self.previewer.picture(now.scene, now.t, now.added)
        with replacing(path := self.pictures / f"{self.turns:03}.jpg") as scratch:
            cv2.imencode(".jpg", image[..., ::-1])[1].tofile(scratch)
        draw(image)
        say(f"{self.conversation.whereabouts()}\nPreview: {path}")


def _as_spec(path: Path) -> Path:
    return (path if path.suffix.lower() == ".json" else Path(f"{path}.json")).resolve()


def _typed() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() editing and history)
    say(HELP)
    with suppress(EOFError):
        while (line := input("> " if sys.stdin.isatty() else "")).strip(" /").lower() not in ("quit", "exit"):
            yield line


def chat(
    script: Path | None,
    base: Path | None,
    out: Path | None,
    interval_s: float,
    ask: bool,
    model: str | None,
    work: Path,
) -> bool:
    """Whether every predefined instruction was carried out."""
    predefined = read_lines(script) if script else []
    name = f"chat-{time.strftime('%Y%m%d-%H%M')}-{uuid.uuid4().hex[:4]}"
    if (target := _as_spec(out or work / "scene_specs" / name)).exists():
        raise ReefsynthError(f"{out} is there already; to go on from it, give it as --base and choose another --out")
    start, pictures = starting_spec(base, work / "scene_specs"), work / "renders" / "chats" / name
    with Model(model, say) as reader, closing(Previewer(pictures / "blender.log")) as previewer:
        try:
            session = Chat(Conversation(start, reader, interval_s), previewer, target, pictures)
        except SceneError as error:
            raise ReefsynthError(f"{base}: {error}") from None
        with ThreadPoolExecutor(1) as aside:
            aside.submit(previewer.warm, session.conversation.now.scene)
            reader.start()
        try:
            done = [_attempt(session, line, f" {script}:{number}") for number, line in predefined]
            for line in _typed() if ask else ():
                _attempt(session, line, "")
        finally:
            if target in session.saved:
                print(target)
    return all(done)


def _attempt(session: Chat, line: str, source: str) -> bool:
    if source:
        say(f"> {line}")
    try:
        session.turn(line)
    except Refusal as refusal:
        say(f"Refused{source}: {refusal}")
        return False
    return True
