"""Telling a model's thinking, where it stands in tags, from what it then says."""

import re

# One JSON object with none inside. No backtracking, so that any reply is read in linear time.
FLAT_OBJECT = r'\{(?=\s*+")(?:[^{}"\\]|"(?:[^"\\]|\\.)*+")*+\}'
_NAME = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|analysis|scratchpad)"
_OPENS = (
    rf"[<\[◁]\|?(?:start_(?:of_)?|begin_(?:of_)?)?{_NAME}(?:_start)?\|?[>\]▷]|"
    rf"<\|channel\|?>{_NAME}(?:<\|message\|>)?"
)
_CLOSES = (
    rf"[<\[◁]\|?(?:(?:/|end_(?:of_)?){_NAME}|{_NAME}_end)\|?[>\]▷]|"
    r"<\|channel\|>final(?:<\|message\|>)?|<channel\|>|assistantfinal"
)
_MARK = re.compile(rf"{FLAT_OBJECT}|(?P<opens>{_OPENS})|(?P<closes>{_CLOSES})", re.I)
_CLOSE = re.compile(_CLOSES, re.I)


def split_thinking(text: str) -> tuple[str, str]:
    """Split a reply into its thinking and the rest. A tag inside a JSON object is only text."""
    thought, said = list[str](), list[str]()
    start = at = 0
    while mark := _MARK.search(text, at):
        at = mark.end()
        if mark["closes"]:  # a chat template wrote the opening tag, so all before was thinking
            thought += [*said, text[start : mark.start()]]
            said, start = [], at
        elif mark["opens"]:
            said.append(text[start : mark.start()])
            close = _CLOSE.search(text, at)
            thought.append(text[at : close.start() if close else None])
            start = at = close.end() if close else len(text)
    return "\n".join(filter(None, map(str.strip, thought))), "".join([*said, text[start:]]).strip()
