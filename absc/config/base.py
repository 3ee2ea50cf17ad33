"""The base of every typed config: it validates itself, and says what it means for a result."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from trees.errors import InputError

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint


class Role(Enum):
    """Marks a field, as in `device: Annotated[str, Role.MACHINE]`."""

    MACHINE = auto()  # Says where or how fast a job runs, so it is no part of its identity.
    LOCATION = auto()  # May name a local file or folder that the job reads.


# The command line reads a name such as 2024 as a number.
Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
Location = Annotated[Name, Role.LOCATION]
OptionalLocation = Annotated[Name | None, Role.LOCATION]
Count = Annotated[int, Field(ge=1)]
UnitFloat = Annotated[float, Field(ge=0, lt=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
_MUST_BE = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
    "list_type": "a list, such as [1,2]",
    "dict_type": "a mapping, such as {{key:value}}",
    "model_type": "a group of settings",
    "literal_error": "one of {expected}",
    "greater_than": "above {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "below {lt}",
    "less_than_equal": "at most {le}",
}


class Config(BaseModel):
    """A group of settings, one for each field. Its methods cover the configs nested in it too."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, protected_namespaces=())

    @classmethod
    def read(cls, settings: Mapping[str, Any], group: str = "") -> Self:
        """Validate plain settings. An error names the first wrong one, as a part of `group`."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(_message(error.errors()[0], group)) from error

    def unused(self) -> set[str]:
        """The fields that this job has no use for."""
        return set()

    def ignored(self) -> set[str]:
        """The dotted names of the settings that cannot change a score."""
        inner = {f"{name}.{key}" for name, part in self._parts() for key in part.ignored()}
        return self.unused() | self._with_role(Role.MACHINE) | inner

    def caveats(self) -> list[str]:
        """What must be said beside the scores."""
        return list(dict.fromkeys(text for _, part in self._parts() for text in part.caveats()))

    def tags(self) -> list[str]:
        """Short words that set a report's row apart, as `fast` does in `eisner+fast`."""
        return list(dict.fromkeys(tag for _, part in self._parts() for tag in part.tags()))

    def locations(self) -> Iterator[tuple[str, str]]:
        """The dotted name and the value of each setting that may name a local input."""
        for prefix, part in self.walk():
            for name, value in part:
                if name in part._with_role(Role.LOCATION):
                    values = value if isinstance(value, list) else [value]
                    yield from ((prefix + name, v) for v in values if isinstance(v, str))

    def encoder_checkpoint(self) -> "Checkpoint | None":
        """The encoder that this config's `revision` setting pins, if it has one."""
        return None

    def commits(self) -> dict[str, str]:
        """The hub commit of every encoder in use, by the dotted name of its `revision`."""
        encoders = {prefix: part.encoder_checkpoint() for prefix, part in self.walk()}
        return {f"{prefix}revision": e.commit for prefix, e in encoders.items() if e and e.commit}

    def walk(self, prefix: str = "") -> Iterator[tuple[str, "Config"]]:
        """This config and all in use below it, each with the prefix of its settings' names."""
        yield prefix, self
        for name, part in self._parts():
            yield from part.walk(f"{prefix}{name}.")

    def _parts(self) -> Iterator[tuple[str, "Config"]]:
        skipped = self.unused() | self._with_role(Role.MACHINE)
        for name, value in self:
            parts = value.items() if isinstance(value, dict) else [("", value)]
            for key, part in parts if name not in skipped else ():
                if isinstance(part, Config):
                    yield f"{name}.{key}" if key else name, part

    def _with_role(self, role: Role) -> set[str]:
        return {name for name, field in type(self).model_fields.items() if role in field.metadata}


def _message(error: ErrorDetails, group: str) -> str:
    """A validation error as one line that names the setting and what it may be."""
    # A place can also hold list positions, and the names of a union's members.
    keys = [key for key in error["loc"] if isinstance(key, str) and "[" not in key]
    name, context = ".".join(filter(None, [group, *keys])), error.get("ctx", {})
    if error["type"] == "extra_forbidden":
        return f"Unknown setting {name}."
    if error["type"] == "missing":
        return f"This setting needs a value: {name}=..."
    if error["type"] == "value_error":
        return str(context["error"])
    if allowed := _MUST_BE.get(error["type"]):
        return f"{name} must be {allowed.format(**context)}; got {error['input']!r}."
    return f"{name} cannot be {error['input']!r}: {error['msg']}."
