"""How long a chat takes from the model's reply to its preview, and `author` takes for 1,000 cached descriptions.

python benchmarks/chat_and_cache.py

The model is left out of both: its replies are given, and go through the same checks.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from reefsynth.authoring.author import author
from reefsynth.authoring.checks import checked
from reefsynth.authoring.inputs import read_inputs
from reefsynth.authoring.models import Model
from reefsynth.authoring.shorthand import parse
from reefsynth.cli.chat import Chat
from reefsynth.conversation import Conversation
from reefsynth.rendering.preview import Previewer
from reefsynth_library.spec import Spec

TURNS = [
    "travel(to=(15, 25, 0))",
    "ring(kind=oyster, count=10, radius=3, centre=origin)",
    "delete_objects_in_range(side=15, centre=origin)",
    "orbit(radius=3, centre=origin)",
    "put_object(kind=shipwreck, at=(20, -9))",
    "oyster_bed(count=6000, side=10, centre=origin)",
    "set_seabed(material=gravel)",
]


def previews(folder: Path) -> None:
    with closing(Previewer(folder / "log")) as previewer:
        chat = Chat(Conversation(Spec(program=[]), Model(None, print), 30), previewer, folder / "chat.json", folder)
        previewer.warm(chat.conversation.now.scene)
        for turn in TURNS:
            start = time.perf_counter()
            chat.turn(turn)
            print(f"{time.perf_counter() - start:.2f} s: {turn}")


def cached(folder: Path) -> None:
    (listing := folder / "many.txt").write_text("".join(f"oyster_bed(count={n})\n" for n in range(2, 1002)))
    with patch("reefsynth.authoring.checks.build_scene"):
        list(author(read_inputs([listing], []), None, folder / "scene_specs", print))
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "reefsynth", "author", listing], cwd=folder, capture_output=True, check=True)
    print(f"{time.perf_counter() - start:.2f} s: 1,000 cached descriptions")


if __name__ == "__main__":
    reply = patch.object(Model, "write", lambda _, text, base: checked(parse(text), text, [], base))
    with reply, tempfile.TemporaryDirectory() as work:
        previews(Path(work))
        cached(Path(work))
