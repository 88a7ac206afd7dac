"""The repository's top-level `baselines/`, under a name that no other package has."""

from pathlib import Path

# A wheel has the files in this folder, and a checkout beside the package.
if not Path(__file__).with_name("penalty.py").exists():
    __path__.append(str(Path(__file__).parents[2] / "baselines"))
