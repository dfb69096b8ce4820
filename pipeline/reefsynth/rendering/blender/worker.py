"""The Blender child: it takes pickled orders on standard input and answers each with a line."""

import pickle
import sys

from reefsynth.children import exit_with_parent, private_stdout


def main() -> None:
    pipe = private_stdout()
    exit_with_parent()
    from reefsynth.rendering.blender.studio import Studio  # bpy prints as it loads

    studio = Studio(threads=int(sys.argv[1]))
    while True:
        try:
            order = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        studio.carry_out(order)
        pipe.write(b"done\n")
        pipe.flush()


if __name__ == "__main__":
    main()
