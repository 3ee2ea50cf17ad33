"""A Hydra command's plain `--help`. Hydra's own copies its whole repository for each group."""

from string import Template

from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf

from absc.config import paths


def print_help(command: str) -> None:
    with initialize_config_dir(str(paths.CONFIGS), version_base="1.3"):
        config = compose(command, return_hydra_config=True)
    groups = "".join(
        f"{group.name}: {', '.join(sorted(file.stem for file in group.glob('*.yaml')))}\n"
        for group in sorted(paths.CONFIGS.iterdir())
        if any(group.glob("*.yaml"))
    )
    settings = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    template = Template(config.hydra.help.template)
    print(template.substitute(APP_CONFIG_GROUPS=groups, CONFIG=OmegaConf.to_yaml(settings)))
