"""From a symptom to a named fault, its explanation and what to do about it."""

from dataclasses import dataclass

from reefsynth.missions.manuals import Manuals
from reefsynth.missions.monitors import Symptom
from reefsynth.missions.ontology import FaultType
from reefsynth.missions.roles import Roles


@dataclass(frozen=True)
class Diagnosis:
    fault: FaultType
    symptom: Symptom
    overruled: str  # what the model proposed, if that does not explain the symptom
    manual: str

    def __str__(self) -> str:
        lines = [f"{self.fault.name}: {self.symptom.words}. {self.fault.summary}", self.manual, self.fault.mitigation]
        return "\n  ".join(filter(None, lines))


def diagnose(symptom: Symptom, roles: Roles, manuals: Manuals) -> Diagnosis:
    faults, proposed = roles.ontology.faults, roles.name_fault(symptom.words)
    fitting = [
        name
        for name, each in faults.items()
        if each.symptom == symptom.name and each.figures[0] <= symptom.figure < each.figures[1]
    ]
    fault = faults[proposed if proposed in fitting else fitting[0]]
    passages = manuals.nearest(f"{fault.name.replace('_', ' ')}. {fault.summary}")
    cited = roles.cite(fault.summary, list(passages.values())) if passages else None
    manual = "" if cited is None else '{}: "{}"'.format(*list(passages.items())[cited])
    return Diagnosis(fault, symptom, proposed * (proposed != fault.name), manual)
