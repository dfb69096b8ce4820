"""Running a program: a list of calls, dispatched through the table of functions."""

from collections import Counter
from collections.abc import Sequence

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Call
from reefsynth_library.kinds import Kinds
from reefsynth_library.objects import Floats
from reefsynth_library.populations import anodes_of

MAX_CALLS = 2000


def run(program: Sequence[Call], dice: Dice, kinds: Kinds, home: Floats) -> Draft:
    draft, seen = Draft(kinds, home), Counter[str]()
    for draft.calls, call in enumerate(program, 1):
        # A call is known by what it does, not by its place in the list, so inserting another reseeds nothing.
        identity = "_".join(filter(None, [call.function, getattr(call, "kind", None)]))
        seen[identity] += 1
        try:
            call.run(draft, own := dice.under(identity if seen[identity] == 1 else f"{identity}_{seen[identity]}"))
        except SceneError as error:
            raise SceneError(f"call {draft.calls} ({call.function}): {error}") from None
        if getattr(call, "kind", None) == "turbine":
            new = draft.objects[draft.objects["call"] == draft.calls]
            draft.add(anodes_of(new, kinds["anode"], own.under("anodes")))
    return draft
