"""The ontology's files, read into plain records. docs/missions.md says how to extend them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from rdflib import OWL, RDF, RDFS, SKOS, Graph, Namespace, URIRef
from rdflib.term import Node

from reefsynth.files import read_text
from reefsynth_library.errors import ReefsynthError

NS = Namespace("urn:reefsynth:missions#")
SHIPPED = Path(__file__).with_name("ontology.ttl")


@dataclass(frozen=True)
class Parameter:
    name: str
    by_model: bool  # else the ontology gives it
    unit: str
    default: float | None
    ranges: str  # the class of place, if it is the action's argument


@dataclass(frozen=True)
class Action:
    name: str
    summary: str
    needs: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    requires: tuple[str, ...]
    adds: tuple[str, ...]
    deletes: tuple[str, ...]

    @property
    def ranges(self) -> str:
        return next((each.ranges for each in self.parameters if each.ranges), "")


@dataclass(frozen=True)
class MissionType:
    name: str
    summary: str
    needs: tuple[str, ...]
    goals: tuple[str, ...]
    scene: str
    examples: tuple[str, ...]
    cues: tuple[str, ...]


@dataclass(frozen=True)
class FaultType:
    name: str
    summary: str
    symptom: str
    figures: tuple[float, float]  # the range of the symptom's figure that it explains
    disables: bool
    mitigation: str
    slow_to: float | None


class Ontology:
    """The shipped file or an edited copy of it, with whatever further files add."""

    def __init__(self, more: Sequence[Path] = ()) -> None:
        self.graph = Graph(store="SimpleMemory")  # which keeps the files' order
        for path in more:
            self._read(path)
        if (URIRef(NS.removesuffix("#")), RDF.type, OWL.Ontology) not in self.graph:  # else one is an edited copy
            self.graph = Graph(store="SimpleMemory")
            for path in (SHIPPED, *more):
                self._read(path)
        self.files = " or ".join(map(str, more)) or "the ontology"
        known = set(self.classes_under(NS.Capability))
        for owner, needed in self.graph.subject_objects(NS.needs):
            if self.label(needed) not in known:
                raise ReefsynthError(
                    f"{self.files}: {self.label(owner)} needs {self.label(needed)}, which is no :Capability"
                )

    def _read(self, path: Path) -> None:
        try:
            self.graph.parse(data=read_text(path), format="turtle")
        except (
            SyntaxError,
            ValueError,
            IndexError,
            AssertionError,
        ) as error:  # rdflib's parser raises all of these
            line, cause = getattr(error, "lines", 0) + 1, getattr(error, "_why", "it ends too soon")
            raise ReefsynthError(f"{path}:{line}: not valid Turtle ({cause}); save it as Turtle") from None

    def label(self, node: Node | None) -> str:
        return str(self.graph.value(node, RDFS.label) or str(node).rpartition("#")[2]) if node else ""

    def classes_under(self, top: Node) -> dict[str, Node]:
        return {
            self.label(each): each
            for each in self.graph.transitive_subjects(RDFS.subClassOf, top)
            if each and each != top
        }

    def is_a(self, name: str, ancestor: str) -> bool:
        """For the labels of two classes."""
        tops = (node for node, label in self.graph.subject_objects(RDFS.label) if str(label) == ancestor)
        return name == ancestor or any(name in self.classes_under(top) for top in tops)

    def _text(self, node: Node, about: Node) -> str:
        return str(self.graph.value(node, about) or "")

    def _number(self, node: Node, about: Node, default: Any = None) -> Any:
        try:
            return default if (said := self.graph.value(node, about)) is None else float(str(said))
        except ValueError:
            raise ReefsynthError(f"{self.files}: the {self.label(about)} of {self.label(node)} is no number") from None

    def _facts(self, node: Node, about: Node) -> tuple[str, ...]:
        lists = (str(each).split(",") for each in self.graph.objects(node, about))
        return tuple(" ".join(fact.split()) for facts in lists for fact in facts if fact.strip())

    def _each(self, kind: Node) -> dict[str, Node]:
        return {self.label(node): node for node in self.graph.subjects(RDF.type, kind)}

    def _head(self, name: str, node: Node) -> tuple[str, str, tuple[str, ...]]:
        return name, self._text(node, RDFS.comment), tuple(map(self.label, self.graph.objects(node, NS.needs)))

    @cached_property
    def actions(self) -> dict[str, Action]:
        def parameter(node: Node) -> Parameter:
            by_model, ranges = (
                self.graph.value(node, NS.givenBy) == NS.model,
                self.label(self.graph.value(node, NS.ranges)),
            )
            return Parameter(
                self.label(node), by_model, self._text(node, NS.unit), self._number(node, NS.default), ranges
            )

        return {
            name: Action(
                *self._head(name, node),
                tuple(map(parameter, self.graph.objects(node, NS.parameter))),
                *(self._facts(node, about) for about in (NS.requires, NS.adds, NS.deletes)),
            )
            for name, node in self._each(NS.Action).items()
        }

    @cached_property
    def mission_types(self) -> dict[str, MissionType]:
        return {
            name: MissionType(
                *self._head(name, node),
                self._facts(node, NS.goals),
                self._text(node, NS.scene),
                tuple(map(str, self.graph.objects(node, SKOS.example))),
                self._facts(node, SKOS.hiddenLabel),
            )
            for name, node in self._each(NS.MissionType).items()
        }

    @cached_property
    def faults(self) -> dict[str, FaultType]:
        return {
            name: FaultType(
                name,
                self._text(node, RDFS.comment),
                self._text(node, NS.symptom),
                (self._number(node, NS["from"], -float("inf")), self._number(node, NS.below, float("inf"))),
                self._text(node, NS.disables) == "true",
                self._text(node, NS.mitigation),
                self._number(node, NS.slowTo),
            )
            for name, node in self._each(NS.Fault).items()
        }

    @cached_property
    def limits(self) -> dict[str, str]:
        """The figure of the vehicle's that bounds each parameter."""
        return {self._text(node, NS.limits): self._text(node, NS.atMost) for node in self._each(NS.Constraint).values()}

    @cached_property
    def place_kinds(self) -> dict[str, str]:
        """The class of place that each kind of object is."""
        return {str(kind): self.label(node) for node, kind in self.graph.subject_objects(NS.kind)}
