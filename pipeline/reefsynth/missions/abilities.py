"""What a vehicle can do: its parts go into the ontology, and an OWL 2 RL engine draws the conclusions."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import owlrl
from rdflib import OWL, RDF, RDFS, BNode, Graph
from rdflib.term import Node

from reefsynth.missions.ontology import NS, Ontology
from reefsynth_library.errors import ReefsynthError
from reefsynth_library.flight import top_speed_m_s
from reefsynth_library.functions.settings import SetSensors
from reefsynth_library.outfit import chosen
from reefsynth_library.vehicle import Vehicle

_RULES = (RDFS.subClassOf, OWL.equivalentClass, OWL.intersectionOf, OWL.unionOf, OWL.onProperty, OWL.someValuesFrom)


def components(vehicle: Vehicle, failed: Collection[str] = ()) -> set[str]:
    """Its cameras and lamps in use and all else that it mounts, less the parts that have failed."""
    found, in_use = {*vehicle.equipment, *vehicle.software}, chosen(vehicle, SetSensors())
    found |= {kind for kind in ("camera", "lamp") if getattr(in_use, f"{kind}s").keys() - set(failed)}
    for sensor in (sensor for name, sensor in vehicle.sensors.items() if name not in failed):
        found.add("profiler" if sensor.type == "multibeam" and sensor.mount.rotation[0, 2] < -0.5 else sensor.type)
    working = vehicle.allocation * [name not in failed for name in vehicle.thrusters]
    free = np.isclose(np.diag(working @ np.linalg.pinv(working, 1e-3)), 1, atol=0.2)  # each axis by itself
    groups = {"horizontal_thrusters": [0, 1, 5], "vertical_thrusters": [2]}
    return found | {name for name, axes in groups.items() if free[axes].all()}


@dataclass(frozen=True)
class Verdict:
    possible: list[str]  # mission types
    impossible: list[str]
    missing: list[str]  # components

    @property
    def word(self) -> str:
        return "impossible" if not self.possible else "partially_possible" if self.impossible else "fully_possible"


class Abilities:
    def __init__(self, ontology: Ontology, vehicle: Vehicle, failed: Collection[str] = ()) -> None:
        self.ontology, self._closure = ontology, Graph()
        known, self._capabilities = (ontology.classes_under(top) for top in (NS.Component, NS.Capability))
        if odd := components(vehicle) - known.keys():
            raise ReefsynthError(
                f"the {vehicle.name} has a {min(odd)}, unknown to the ontology; add it, or use {', '.join(known)}"
            )
        for about in (*_RULES, RDF.first, RDF.rest):  # and none of the annotations, which would only slow the engine
            self._closure += ontology.graph.triples((None, about, None))
        for name in components(vehicle, failed):
            self._closure += [(NS.vehicle, NS.has, part := BNode()), (part, RDF.type, known[name])]
        owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(self._closure)
        self.capabilities = {name for name, node in self._capabilities.items() if self._is(node)}
        self.figures = {"depth_rating": vehicle.depth_rating, "top_speed": top_speed_m_s(vehicle)}
        self.figures |= {name: figure for figures in vehicle.equipment.values() for name, figure in figures.items()}

    def limit(self, parameter: str) -> float:
        """0 if the vehicle's file lacks the figure."""
        bound = self.ontology.limits.get(parameter, "inf")
        return float(bound) if re.fullmatch(r"inf|[\d.]+", bound) else self.figures.get(bound, 0)

    def _is(self, kind: Node) -> bool:
        return (NS.vehicle, RDF.type, kind) in self._closure

    def lacks(self, capabilities: Iterable[str]) -> list[str]:
        """The components that would give it these."""
        wanting = (self._capabilities[name] for name in capabilities if name not in self.capabilities)
        return sorted(set().union(*(self._lacks(kind, ()) for kind in wanting)))

    def _lacks(self, kind: Node, within: tuple[Node, ...]) -> set[str]:
        graph = self.ontology.graph
        if self._is(kind):
            return set()
        if kind in within:  # a rule that needs itself
            return {self.ontology.label(kind)}
        if part := graph.value(kind, OWL.someValuesFrom):
            return {self.ontology.label(part)}
        if all_of := graph.value(kind, OWL.intersectionOf):
            return set().union(*(self._lacks(each, within) for each in graph.items(all_of)))
        any_of = graph.value(kind, OWL.unionOf)
        ways = [
            *(graph.items(any_of) if any_of else ()),
            *graph.objects(kind, OWL.equivalentClass),
            *graph.subjects(RDFS.subClassOf, kind),
        ]
        options = [self._lacks(way, (*within, kind)) for way in ways]
        return min(options, key=len, default={self.ontology.label(kind)})

    def verdict(self, mission_types: Iterable[str]) -> Verdict:
        lacking = {name: self.lacks(self.ontology.mission_types[name].needs) for name in mission_types}
        possible, impossible = ([name for name in lacking if bool(lacking[name]) == lacks] for lacks in (False, True))
        return Verdict(possible, impossible, sorted(set().union(*lacking.values())))
