"""The columns of a text file that a spreadsheet should get as numbers."""

import re
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal

# Ten digits or more are an id or a phone number, as is anything with a leading zero or plus.
_QUANTITY = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?")
_DIGITS = re.compile(r"[-+]?[0-9][0-9 ().-]*")


class NumberColumns:
    """A column holds numbers if half its cells or more do, and none holds an id or the review."""

    def __init__(self) -> None:
        self._lead: Counter[str] = Counter()
        self._textual: set[str] = set()

    def observe(self, fields: Mapping[str, object], review: str) -> None:
        """Take one row's cells into account."""
        for name, cell in fields.items():
            if not isinstance(cell, str) or not cell:
                continue
            is_quantity = bool(_QUANTITY.fullmatch(cell))
            self._lead[name] += 1 if is_quantity else -1
            if cell == review or (not is_quantity and _DIGITS.fullmatch(cell)):
                self._textual.add(name)

    def typed(self, name: str, cell: object) -> object:
        """The cell as a number if it and its column are numeric, and otherwise as it is."""
        is_numeric = name not in self._textual and self._lead[name] >= 0
        if is_numeric and isinstance(cell, str) and _QUANTITY.fullmatch(cell):
            return Decimal(cell)
        return cell
