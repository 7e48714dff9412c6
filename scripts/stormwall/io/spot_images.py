"""The tissue image that comes with a Space Ranger folder. Opens no file, so a dry run can use it."""

from pathlib import Path

from stormwall.errors import InputError
from stormwall.io.files import PathLike
from stormwall.io.layouts import find_layout


def find_image(folder: PathLike) -> str | None:
    """The sharper of the two reduced images, if there is one."""
    try:
        spatial = find_layout(folder).cells.parent
    except InputError:
        return None
    found = (
        file for kind in ("hires", "lowres") for file in sorted(spatial.glob(f"*tissue_{kind}_image.png"))
    )
    return next((str(file) for file in found if Path(file).is_file()), None)
