"""From a composed config to a checked job."""

from absc.config.compose import Composed
from absc.config.plugins import built_in
from absc.runs.job import Job, JobSettings


def to_job(command: str, composed: Composed, has_subfolder: bool) -> Job:
    """Every setting is checked here, once, by the class in the command's own file."""
    settings = built_in(f"absc.tasks.{command}", JobSettings).read(composed.config)  # type: ignore[type-abstract]
    return Job(command, settings, composed.choices, composed.seeded, has_subfolder)
