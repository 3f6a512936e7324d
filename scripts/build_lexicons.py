"""Rebuild every derived table in src/probemark/perturb/lexicons/data from its published source.

Needs pip, npm, and Debian 12's apt-get and dpkg-deb. Model-written tables are edited in place.
"""

import argparse
import importlib
import pkgutil
from pathlib import Path

import lexicon_builders
from lexicon_builders.sources import Sources
from platformdirs import user_cache_path


def main() -> None:
    modules = [
        importlib.import_module(f"lexicon_builders.{module.name}")
        for module in pkgutil.iter_modules(lexicon_builders.__path__)
    ]
    builders = {m.__name__.rpartition(".")[2]: m.build for m in modules if hasattr(m, "build")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=builders, default=builders, help="builders to run")
    parser.add_argument(
        "--downloads",
        type=Path,
        default=user_cache_path("probemark") / "lexicon-sources",
        help="where the source packages are kept",
    )
    arguments = parser.parse_args()
    for name in arguments.only:
        builders[name](Sources(arguments.downloads))


if __name__ == "__main__":
    main()
