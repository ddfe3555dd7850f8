"""Filling in the HTML and SVG templates of reports."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def filled(template: str, **values: object) -> str:
    """A template under `report`, with every value escaped."""
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        undefined=StrictUndefined,
        # XML allows no control character, which a model may write.
        finalize=lambda value: _printable(value) if type(value) is str else value,
    )
    return jinja.get_template(template).render(values)


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "", text)
