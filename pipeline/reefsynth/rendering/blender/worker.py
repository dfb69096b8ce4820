"""The Blender child: it takes pickled orders on standard input and answers each with a line of JSON."""

import json
import pickle
import sys

from reefsynth.children import exit_with_parent, private_stdout
from reefsynth.rendering.orders import Use


def main() -> None:
    pipe = private_stdout()
    exit_with_parent()
    from reefsynth.rendering.blender.devices import use  # bpy prints as it loads
    from reefsynth.rendering.blender.studio import Studio

    studio = Studio(threads=int(sys.argv[1]))
    while True:
        try:
            order = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        answer = use(order) if isinstance(order, Use) else studio.carry_out(order)  # type: ignore[func-returns-value]
        pipe.write(json.dumps(answer).encode() + b"\n")
        pipe.flush()


if __name__ == "__main__":
    main()
