"""Functions that change what is there already."""

from typing import Literal

from pydantic import Field

from reefsynth_library.dice import Dice
from reefsynth_library.draft import Draft
from reefsynth_library.errors import SceneError
from reefsynth_library.functions.base import Call, KindName, optional
from reefsynth_library.functions.places import Area, GetPosition, Place, height_of
from reefsynth_library.regions import Region


class DeleteObjectsInRange(Call, Area):
    """Remove the objects whose centres lie in an area. An extent that is left out has no limit."""

    function: Literal["delete_objects_in_range"] = "delete_objects_in_range"
    kind: KindName | None = optional("Remove this kind only.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        if self.centre and not self.sized:
            raise SceneError("a centre alone is no area; give a radius or a side")
        everywhere = Region.around(draft.focus, 1e6, 1e6)
        doomed = self.region(draft, everywhere).contains(draft.objects["position"][:, :2])
        if self.kind:
            doomed &= draft.objects["kind"] == draft.kinds[self.kind].number
        draft.notes.append(f"call {draft.calls} removed {doomed.sum():,} of {len(doomed):,} objects")
        draft.objects = draft.objects[~doomed]


class Relocate(Call):
    """Shift objects that are already placed."""

    function: Literal["relocate"] = "relocate"
    name: str = Field(max_length=80, description="A kind, which means those placed last, or an object's name.")
    to: Place = Field(description="Where their middle goes.")

    def apply(self, draft: Draft, dice: Dice) -> None:
        old = GetPosition(name=self.name)
        moved = draft.objects["call"] == old.objects(draft)["call"][0]
        draft.objects["position"][moved, :2] += self.to.xy(draft) - old.xy(draft)
        if (height := height_of(self.to, None)) is not None:
            draft.objects["position"][moved, 2] = height
        draft.region = None
