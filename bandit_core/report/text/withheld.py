"""Marks that stand in for private text in what is shared."""

import re
import zlib

FOLDER = re.compile(r"(file:|~|\.\.?|[A-Za-z]:|[\w-]+/)?[/\\](.*[/\\](?=.))?")  # in a model's id


def without_folder(model: str) -> str:
    """A model's id. Where it is a file's path, a mark takes the place of the folder."""
    folder = FOLDER.match(model)
    return f"withheld-{mark_of(folder[0])}/{model[folder.end() :]}" if folder else model


def mark_of(text: str) -> str:
    """Four characters that tell two texts apart, and say next to nothing of either."""
    return f"{zlib.crc32(text.encode()):08x}"[:4]
