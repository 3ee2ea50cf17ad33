"""Which row each row is compared with."""

from absc.config import paths
from absc.reports.systems import System

_CONTROL = "_control"


def answers_to(system: System, name: str) -> bool:
    model, trees = system.sample.model, system.sample.trees
    return name in (system.label, trees or model, f"{model} {trees}")


def reference_of(systems: list[System], baseline: str | None) -> System | None:
    """The one row that is compared with no other."""
    able = [system for system in systems if any(system.resampled.values())]
    if len(able) < 2:
        return None
    defaults = ["position"] if able[0].sample.model else ["position", "right_chain"]
    names = [baseline] if baseline else defaults
    named = (system for name in names for system in able if answers_to(system, name))
    return next(named, None if baseline else able[0])


def baseline_of(
    system: System, systems: list[System], reference: System | None, baseline: str | None
) -> System | None:
    """The row that differs from `system` only in having the reference's trees, or else that."""
    if reference is None or system is reference:
        return None
    source = reference.sample.trees
    if not source or baseline not in (None, source) or system.family == reference.family:
        return reference
    twin = _in_family(system, systems, source)
    return reference if twin in (None, system) else twin


def control_name(system: System) -> str | None:
    """A tree source has a control if there is a config of its name with `_control`."""
    name = f"{system.sample.choices.get('trees')}{_CONTROL}"
    return name if any(path.stem == name for path in paths.CONFIGS.glob("trees/*.yaml")) else None


def control_row(system: System, systems: list[System]) -> System | None:
    name = control_name(system)
    return _in_family(system, systems, name) if name else None


def missing_partners(systems: list[System]) -> list[str]:
    """A note for each source without its control, and for each control without its source."""
    notes = []
    for system in systems:
        choice = system.sample.choices.get("trees", "")
        if (name := control_name(system)) and not control_row(system, systems):
            notes.append(f"{name} is missing, and only the margin over it is the encoder's")
        elif choice.endswith(_CONTROL) and all(control_row(s, systems) is None for s in systems):
            source = choice.removesuffix(_CONTROL)
            notes.append(f"{choice} uses no encoder to choose its arcs, and {source} is missing")
    return list(dict.fromkeys(notes))


def _in_family(system: System, systems: list[System], source: str) -> System | None:
    """Of several, the one whose trees share the most settings with its own."""
    own = system.sample.settings
    found = [s for s in systems if s.sample.trees == source and s.family == system.family]
    return max(
        found,
        key=lambda other: sum(other.sample.settings.get(key) == own[key] for key in own),
        default=None,
    )
