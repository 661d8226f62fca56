"""Prints a streamparse project's topology as Flux, with the project's own settings applied.

It runs in the project's folder. Its arguments are the topology's file and the environment's name, which may be empty.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

# What streamparse gives Flux as the outputs of a bolt that has none.
NO_OUTPUTS = ["NONE_BUT_FLUX_WANTS_SOMETHING_HERE"]


def choose_environment(name: str) -> tuple[str, dict[str, Any]]:
    """Returns the name and settings of the environment in config.json."""
    environments = json.loads(Path("config.json").read_text(encoding="utf-8-sig")).get("envs", {})
    if not name and len(environments) <= 1:
        return next(iter(environments.items()), ("", {}))
    if name not in environments:
        sys.exit(f"choose one of config.json's environments with --environment: {', '.join(environments)}")
    return name, environments[name]


def configuration(environment: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Layers the settings as `sparse submit` does, without those for SSH, virtualenvs and log files."""
    config = dict(environment.get("options", {}))
    if level := environment.get("log", {}).get("level"):
        config["pystorm.log.level"] = level.lower()
    config.update(own)
    if environment.get("workers"):
        config.setdefault("topology.workers", len(environment["workers"]))
    return config


def export(file: str, environment_name: str) -> dict[str, Any]:
    """Returns the topology in a file as Flux."""
    try:
        from streamparse.util import get_topology_from_file
    except ImportError as error:
        sys.exit(f"{error}; activate the virtual environment in which the project runs `sparse`")
    environment_name, environment = choose_environment(environment_name)
    topology = get_topology_from_file(file)
    for spec in topology.specs:
        if isinstance(spec.par, dict):
            spec.par = spec.par.get(environment_name, 1)
    flux: dict[str, Any] = topology.to_flux_dict(Path(file).stem)
    flux["config"] = configuration(environment, topology.config)
    for bolt in flux.get("bolts", []):
        bolt["constructorArgs"] = [argument for argument in bolt["constructorArgs"] if argument != NO_OUTPUTS]
    return flux


def main() -> None:
    """Keeps stdout for the result, since the project's modules may print as they load."""
    with os.fdopen(os.dup(1), "w") as result:
        os.dup2(2, 1)
        # An escaped dollar is no Flux placeholder.
        result.write(json.dumps(export(*sys.argv[1:]), allow_nan=False).replace("$", "\\u0024"))


main()
