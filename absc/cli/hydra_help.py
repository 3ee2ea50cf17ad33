"""A Hydra command's plain `--help`. Hydra's own copies its whole repository for each group."""

from string import Template

from omegaconf import OmegaConf

from absc.config import paths
from absc.config.compose import from_overrides


def print_help(command: str) -> None:
    config = from_overrides(command, [])
    groups = "".join(
        f"{group.name}: {', '.join(sorted(file.stem for file in group.glob('*.yaml')))}\n"
        for group in sorted(paths.CONFIGS.iterdir())
        if any(group.glob("*.yaml"))
    )
    settings = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    template = Template(config.hydra.help.template)
    print(template.substitute(APP_CONFIG_GROUPS=groups, CONFIG=OmegaConf.to_yaml(settings)))
