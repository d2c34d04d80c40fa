"""Finds the studies that come with whyword."""

from pathlib import Path

from whyword.errors import InputError, listed, unknown

_PACKAGE = Path(__file__).parents[1]


def bundled_studies() -> dict[str, Path]:
    """Returns each study's file by name. A wheel has them in the package, and a clone beside `src`."""
    root = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
    return {path.stem: path for path in sorted(root.glob("studies/*.toml"))}


def locate(study: Path) -> Path:
    """Returns the file at that path, or else the bundled study of that name.

    A folder does not count, since a study's results often go to a folder with the study's name.
    """
    if study.exists() and not study.is_dir():
        return study
    studies = bundled_studies()
    if str(study) in studies:
        return studies[str(study)]
    if str(study) == study.stem:
        raise InputError(f"{unknown('study', str(study), studies)} Or give the path of a TOML file.")
    raise InputError(f"There is no file {str(study)!r}. Check the path, or name one of: {listed(studies)}.")
