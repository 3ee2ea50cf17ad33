"""A group of settings that checks itself, and says what it means for a job's result."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from absc.config.complaints import complaint
from trees.errors import InputError

Settings = dict[str, Any]  # Plain JSON values, as they are composed and stored.


class Role(Enum):
    """Marks a field, as in `device: Annotated[str, Role.MACHINE]`."""

    MACHINE = auto()  # Says where or how fast a job runs, so it is no part of its identity.
    ADDED = auto()  # Newer than some finished jobs, so it counts only away from its default.
    LOCATION = auto()  # May name a local file or folder that the job reads.


# The command line reads a name such as 2024 as a number.
Name = Annotated[str, BeforeValidator(lambda v: str(v) if type(v) in (int, float) else v)]
Location = Annotated[Name, Role.LOCATION]
OptionalLocation = Annotated[Name | None, Role.LOCATION]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, lt=1)]


class Component(BaseModel):
    """Its fields are its settings. What it says of itself holds wherever it is nested."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, protected_namespaces=())
    _given: Settings = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _remember(cls, given: Any, check: ModelWrapValidatorHandler[Self]) -> Self:
        # Identities hash the settings as they were written, where 0 is not 0.0.
        component = check(given)
        if isinstance(given, Mapping):
            component._given = dict(given)
        return component

    @classmethod
    def read(cls, settings: Mapping[str, Any], group: str = "") -> Self:
        """Check plain settings. An error names the first wrong one, as a part of `group`."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise InputError(complaint(error.errors()[0], group)) from error

    def unused(self) -> set[str]:
        """The fields that this job ignores."""
        return set()

    def identity(self) -> Settings:
        """The settings that can change a score."""
        ignored = self.unused() | self._with_role(Role.MACHINE)
        fields = type(self).model_fields
        ignored |= {n for n in self._with_role(Role.ADDED) if getattr(self, n) == fields[n].default}
        parts = dict(self._parts())
        return {
            name: parts[name].identity() if name in parts else value
            for name, value in self._given.items()
            if name not in ignored
        }

    def caveats(self) -> list[str]:
        """What must be said beside the scores."""
        return list(dict.fromkeys(text for _, part in self._parts() for text in part.caveats()))

    def marks(self) -> list[str]:
        """Short words that set a report's row apart, as `fast` does in `eisner+fast`."""
        return list(dict.fromkeys(mark for _, part in self._parts() for mark in part.marks()))

    def locations(self) -> Iterator[tuple[str, str]]:
        """The dotted name and the value of each setting that may name a local input."""
        for name in sorted(self._with_role(Role.LOCATION) - self.unused()):
            if (value := getattr(self, name)) is not None:
                yield name, value
        for name, part in self._parts():
            yield from ((f"{name}.{inner}", value) for inner, value in part.locations())

    def given(self) -> Settings:
        """The settings as they were written."""
        return dict(self._given)

    def _parts(self) -> Iterator[tuple[str, "Component"]]:
        ignored = self.unused() | self._with_role(Role.MACHINE)
        for name, value in self:
            if isinstance(value, Component) and name not in ignored:
                yield name, value

    def _with_role(self, role: Role) -> set[str]:
        return {name for name, field in type(self).model_fields.items() if role in field.metadata}
