"""How a project file stores what is chosen on the results pages, none of which changes a fit."""

from typing import Any

from superlearner_core.ensemble.settings import Cutoff
from superlearner_core.saving.archive import Reader, Writer, require
from superlearner_core.saving.choices_schema import CHOICES
from superlearner_core.saving.kinds import NUMBER, TEXT, Kind, Maybe, Named, Pair, Several, Validated, expect

_SCALAR_TYPES = (str, bool, int, float)
_POSITIVE_NUMBERS = ("cost_ratio", "prevalence", "same_sensitivity")
_CUTOFF = Validated(Cutoff)


class _MarkerCutoffs(Kind):
    """A predictor's cut-off in its own units, keyed by its name and the rule that the cut-off overrides."""

    _items = Several(Pair(Pair(TEXT, _CUTOFF), Maybe(NUMBER)))

    def write(self, value: Any, writer: Writer) -> Any:
        return self._items.write(value.items(), writer)

    def read(self, stored: Any, reader: Reader) -> Any:
        return dict(self._items.read(stored, reader))


_STRUCTURED: dict[str, Kind] = {
    "cutoff": _CUTOFF,
    "marker_cutoff": _MarkerCutoffs(),
    "outcome_choices": Named(CHOICES),
}


class ViewValues(Kind):
    """Scalars, lists of text and the `_STRUCTURED` values, by name. Any other value is not written."""

    def write(self, value: Any, writer: Writer) -> Any:
        return {
            name: _STRUCTURED[name].write(item, writer) if name in _STRUCTURED else item
            for name, item in value.items()
            if name in _STRUCTURED or _is_plain(item)
        }

    def read(self, stored: Any, reader: Reader) -> Any:
        values = {}
        for name, item in expect(stored, dict).items():
            if name in _STRUCTURED:
                values[name] = _STRUCTURED[name].read(item, reader)
                continue
            require(_is_plain(item), "a page's choice is not a scalar or a list of text")
            require(name not in _POSITIVE_NUMBERS or item > 0, "a ratio or a rate is not above 0")
            values[name] = item
        return values


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, _SCALAR_TYPES)
