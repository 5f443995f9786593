"""Finds a back end's templates beside its code."""

from pathlib import Path

import jinja2

from cwrapxx.output import BANNER

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def lay_out(template: str, /, **values: object) -> str:
    return _ENVIRONMENT.get_template(f"{template}.jinja").render(banner=BANNER, **values).rstrip("\n") + "\n"
