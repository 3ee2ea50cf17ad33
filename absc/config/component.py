"""A group of settings that checks itself, and says what it means for a job's result."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from enum import Enum, auto
from typing import TYPE_CHECKING, Annotated, Any, Self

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
from absc.config.settings import Settings
from trees.errors import InputError

if TYPE_CHECKING:
    from trees.encoder.checkpoint import Checkpoint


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
    _given: Settings = PrivateAttr(default_factory=dict)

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
        """The fields that this job has no use for."""
        return set()

    def ignored(self) -> set[str]:
        """The dotted names of the settings that cannot change a score."""
        fields = type(self).model_fields
        as_ever = {n for n in self._with_role(Role.ADDED) if getattr(self, n) == fields[n].default}
        inner = {f"{name}.{key}" for name, part in self._parts() for key in part.ignored()}
        return self.unused() | self._with_role(Role.MACHINE) | as_ever | inner

    def caveats(self) -> list[str]:
        """What must be said beside the scores."""
        return list(dict.fromkeys(text for _, part in self._parts() for text in part.caveats()))

    def marks(self) -> list[str]:
        """Short words that set a report's row apart, as `fast` does in `eisner+fast`."""
        return list(dict.fromkeys(mark for _, part in self._parts() for mark in part.marks()))

    def locations(self) -> Iterator[tuple[str, str]]:
        """The dotted name and the value of each setting that may name a local input."""
        for prefix, part in self._walk():
            for name, value in part:
                if name in part._with_role(Role.LOCATION) and isinstance(value, str):
                    yield prefix + name, value

    def encoders(self) -> dict[str, "Checkpoint"]:
        """Its own encoders, each under the name of the setting that pins its revision."""
        return {}

    def commits(self) -> dict[str, str]:
        """The hub commit of every encoder in use, under the dotted name of that setting."""
        return {
            prefix + name: checkpoint.commit
            for prefix, part in self._walk()
            for name, checkpoint in part.encoders().items()
            if checkpoint.commit
        }

    def given(self) -> Settings:
        """The settings as they were written."""
        return deepcopy(self._given)

    def _walk(self, prefix: str = "") -> Iterator[tuple[str, "Component"]]:
        """This component and all in use below it, each with the prefix of its settings' names."""
        yield prefix, self
        for name, part in self._parts():
            yield from part._walk(f"{prefix}{name}.")

    def _parts(self) -> Iterator[tuple[str, "Component"]]:
        skipped = self.unused() | self._with_role(Role.MACHINE)
        for name, value in self:
            if isinstance(value, Component) and name not in skipped:
                yield name, value

    def _with_role(self, role: Role) -> set[str]:
        return {name for name, field in type(self).model_fields.items() if role in field.metadata}
