"""What stands in for a masked secret in the text that a model sees."""

import re

PREFIX = "[[tipstaff-masked:"
_PLACEHOLDER = re.escape(PREFIX) + r"[0-9a-fA-F]{12}\]\]"


def holds_placeholder(text: str) -> bool:
    return PREFIX in text and re.search(_PLACEHOLDER, text) is not None
