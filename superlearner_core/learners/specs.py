"""Learners as text, such as `forest:trees=1000,mtry=2/4/6,screen=lasso`."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from superlearner_core.errors import InputError, quoted
from superlearner_core.learners.catalogue import CATALOGUE
from superlearner_core.learners.declaration import Learner, Parameter, Value
from superlearner_core.learners.screeners import SCREENERS
from superlearner_core.metrics.losses import CRITERIA

# As a value, this stands for the parameter's own grid.
TUNE = "tune"

# Every learner takes these, with one value each.
SCREEN = Parameter(
    "screen", "Screener", "Chooses predictors afresh inside every fold.", choices=tuple(SCREENERS)
)
KEEP = Parameter("keep", "Predictors kept", "How many predictors the screener keeps.", 10, 1, 20_000)
PICK = Parameter(
    "pick",
    "With several values",
    "Pick the best, pick the simplest within one standard error of it, or let them all enter the ensemble.",
    "best",
    choices=("best", "simplest", "all"),
)
BY = Parameter("by", "Judged by", "What picks the value. Left alone, the risk.", choices=tuple(CRITERIA))
COMMON = (SCREEN, KEEP, PICK, BY)
_ALSO_CALLED = {"brier": "squared"}


@dataclass(frozen=True)
class Spec:
    """A learner and the values that the user gave."""

    learner: Learner
    given: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)

    def __str__(self) -> str:
        pairs = [f"{name}={'/'.join(map(value_text, values))}" for name, values in self.given.items()]
        return ":".join(filter(None, [self.learner.name, ",".join(pairs)]))

    def option(self, parameter: Parameter) -> Value | None:
        return self.given.get(parameter.name, [parameter.default])[0]

    def matters(self, parameter: Parameter) -> bool:
        """False for, say, a polynomial's degree while the kernel is radial."""
        if parameter.only_with is None:
            return True
        name, needed = parameter.only_with
        other = next(other for other in self.learner.parameters if other.name == name)
        given = self.given.get(name, (TUNE if other.tuned else other.default,))
        return any(value in (*needed, TUNE) for value in given)

    def with_values(self, changes: Mapping[str, Iterable[Value]]) -> Spec:
        """Checks the values, and puts parameters in their declared order. No values unsets one."""
        parameters = {parameter.name: parameter for parameter in (*self.learner.parameters, *COMMON)}
        if unknown := [name for name in changes if name not in parameters]:
            raise InputError(
                f"{self.learner.name} has no setting {quoted(unknown)}. It has {', '.join(parameters)}."
            )
        given = dict(self.given)
        for name, values in changes.items():
            given[name] = tuple(dict.fromkeys(_checked(self.learner, parameters[name], v) for v in values))
            if len(given[name]) > 1 and (parameters[name] in COMMON or TUNE in given[name]):
                raise InputError(
                    f"{self.learner.name} takes one value for {name}, or a list of plain values."
                )
        return Spec(self.learner, {name: given[name] for name in parameters if given.get(name)})


def parse_spec(text: str) -> Spec:
    name, _, settings = (part.strip() for part in text.lower().partition(":"))
    if name not in CATALOGUE:
        close = difflib.get_close_matches(name, CATALOGUE, 1)
        advice = f'Did you mean "{close[0]}"?' if close else f"Choose from {', '.join(CATALOGUE)}."
        raise InputError(f'There is no learner "{name}". {advice}')
    given: dict[str, list[str]] = {}
    for setting in filter(None, map(str.strip, settings.split(","))):
        key, equals, values = (part.strip() for part in setting.partition("="))
        if not equals or key in given:
            raise InputError(
                f'In "{text}", write each setting once, as name=value. Several values go as mtry=2/4/6.'
            )
        given[key] = [value.strip() for value in values.split("/")]
    return Spec(CATALOGUE[name]).with_values(given)


def spec_of(name: str) -> Spec:
    """The spec behind a learner's name in a library, which may end in a number that tells twins apart."""
    return parse_spec(name.partition("#")[0])


def value_text(value: Value) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _checked(learner: Learner, parameter: Parameter, value: Value) -> Value:
    value = _ALSO_CALLED.get(str(value), value)
    if value in parameter.choices:
        return value
    if value == TUNE and parameter not in COMMON and (parameter.grid or parameter.choices):
        return value
    if parameter.choices:
        expected = f"one of {', '.join(parameter.choices)}"
    else:
        expected = f"a {'whole ' * parameter.whole}number from {parameter.low:g} to {parameter.high:g}"
        try:
            number = float(value)
        except ValueError:
            number = float("nan")
        if parameter.low <= number <= parameter.high and (number.is_integer() or not parameter.whole):
            return int(number) if parameter.whole else number
    raise InputError(f'{parameter.name} of {learner.name} must be {expected}, not "{value}".')
