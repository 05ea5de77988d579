"""How a project file stores choices: fields of `Settings`, which need not be valid together."""

from typing import Annotated, Any

from pydantic import BeforeValidator, TypeAdapter
from pydantic_core import to_jsonable_python

from superlearner_core.ensemble.settings import Settings
from superlearner_core.saving.archive import Reader, Writer
from superlearner_core.saving.kinds import Kind, expect


class _Choices(Kind):
    """Some of the settings. Each must be of its type; its limits apply when it is used, as on the pages."""

    def write(self, value: Any, writer: Writer) -> Any:
        return to_jsonable_python(dict(value))

    def read(self, stored: Any, reader: Reader) -> Any:
        choices = {}
        for name, value in expect(stored, dict).items():
            setting = Settings.model_fields[name]
            kind: Any = setting.annotation
            for part in setting.metadata:
                kind = Annotated[kind, part] if isinstance(part, BeforeValidator) else kind
            choices[name] = None if value is None else TypeAdapter(kind).validate_python(value)
        return choices


CHOICES = _Choices()
