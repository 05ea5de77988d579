"""Widgets whose values live in the workspace, and so survive a page change and a refresh."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from superlearner_core.errors import InputError
from superlearner_ui.sessions import get_session_id, get_session_state
from superlearner_ui.visitors import get_tab_tracker, workspace
from superlearner_ui.widgets.number_input import NumberInput
from superlearner_ui.widgets.text import problem

Widget = Callable[..., Any]
_STALE_TAB = (
    "Your work was changed in another tab, so this tab was brought up to date instead. "
    "Repeat your change if you still want it."
)


class _InvalidEntry(NamedTuple):
    text: str
    message: str
    # The field's value when the entry was rejected.
    value: float | None


@dataclass
class _Feedback:
    """What one tab's callbacks leave for its next page run."""

    changed_key: str | None = None
    problem: str | None = None
    was_stale: bool = False
    rejected_count: int = 0
    invalid_entries: dict[str, _InvalidEntry] = field(default_factory=dict)
    # `changed_key`, for the duration of the page run.
    echo_key: str | None = None


def bound(
    widget: Widget,
    label: str,
    key: str,
    value: Any,
    store: Callable[[Any], object],
    /,
    **options: Any,
) -> Any:
    """A widget that shows `value`, and hands what the user enters to `store`.

    The option `independent` goes to `guarded`, and the others to `widget`.
    """
    independent = options.pop("independent", False)
    if isinstance(widget, NumberInput):
        _bind_number(widget, label, key, value, guarded(store, independent), **options)
        return value
    if widget is st.text_input:
        options["value"] = _sync_text(key, value)
    # A widget that the browser has just built would show its own default, so the value is sent on every
    # run. But not back to the widget that it has just come from: the user may have moved on since.
    elif _get_feedback().echo_key != key or st.session_state.get(key) != value:
        st.session_state[key] = value

    def changed() -> None:
        _get_feedback().changed_key = key
        store(get_session_state()[key])

    return widget(label, key=key, on_change=guarded(changed, independent), **options)


def setting(widget: Widget, label: str, name: str, **options: Any) -> Any:
    """A widget for one field of the settings."""
    work = workspace()
    value = work.chosen(name)
    if isinstance(value, tuple | list):
        value = [item for item in value if item in options["options"]]
    return bound(widget, label, f"setting.{name}", value, lambda new: work.choose(**{name: new}), **options)


def viewing(widget: Widget, label: str, name: str, default: Any, **options: Any) -> Any:
    """A widget that changes what is shown, and no fit."""
    view = workspace().view
    value = view.get(name, default)
    if "options" in options and isinstance(value, list):
        value = [item for item in value if item in options["options"]]
    elif "options" in options and value not in options["options"]:
        value = default
    return bound(
        widget,
        label,
        f"view.{name}",
        value,
        lambda new: view.update({name: new}),
        independent=True,
        **options,
    )


def take_upload(label: str, key: str, take: Callable[[str, bytes], object], **options: Any) -> None:
    """An uploader that hands a file's name and bytes to `take`, and is then empty again."""
    # Streamlit cannot empty an uploader, but a new key makes a new one.
    count = st.session_state.get(f"uploads.{key}", 0)
    widget = f"upload.{key}.{count}"

    def arrived() -> None:
        # A browser may report the same file again after it was taken. Streamlit then gives a `DeletedFile`.
        state = get_session_state()
        if isinstance(file := state[widget], UploadedFile):
            state[f"uploads.{key}"] = count + 1
            # Its own copy would stay until the browser tab closes, even after "Clear my data".
            if context := get_script_run_ctx():
                context.uploaded_file_mgr.remove_session_files(context.session_id)
            get_tab_tracker().record_edit(get_session_id())
            take(file.name, file.getvalue())

    st.file_uploader(label, key=widget, on_change=guarded(arrived, independent=True), **options)


def guarded(action: Callable[..., object], independent: bool = False) -> Callable[..., None]:
    """Wrap a widget's callback. Its `InputError` is shown above the page, and does not replace the page.

    In a tab that another tab has made stale, `action` is skipped, because it was built from values that no
    longer hold. An `independent` action sets one value whatever the rest are: it always runs, and makes no
    tab stale.
    """

    def attempt(*arguments: Any, **keywords: Any) -> None:
        feedback, tracker, session_id = _get_feedback(), get_tab_tracker(), get_session_id()
        if not independent:
            if tracker.is_stale(session_id):
                feedback.was_stale = True
                feedback.rejected_count += 1
                return
            tracker.record_edit(session_id)
        try:
            action(*arguments, **keywords)
        except InputError as error:
            feedback.problem = str(error)
            feedback.rejected_count += 1

    return attempt


def count_rejected_edits() -> int:
    """Part of the key of a widget that cannot be set, so that it drops an edit that was not applied."""
    return _get_feedback().rejected_count


def has_invalid_entry() -> bool:
    """Whether a numeric field on the page shows rejected text. No action should use its earlier value."""
    entries = _get_feedback().invalid_entries
    return any(st.session_state.get(key) == entry.text for key, entry in entries.items())


def begin_run() -> None:
    """Take over from the callbacks, which run before the page does."""
    feedback = _get_feedback()
    feedback.echo_key, feedback.changed_key = feedback.changed_key, None
    if feedback.was_stale:
        st.toast(_STALE_TAB, icon=":material/sync:", duration="long")
    if feedback.problem:
        problem(feedback.problem)
        # The page may be scrolled far down. A toast reads Markdown, so it only points to the message.
        st.toast("That change was not made. The top of the page says why.", icon=":material/error:")
    feedback.problem, feedback.was_stale = None, False


def _bind_number(
    widget: NumberInput, label: str, key: str, value: Any, store: Callable[[Any], object], **options: Any
) -> None:
    """Rejected text stays in the field, with its message, until the text or `value` changes."""
    entries = _get_feedback().invalid_entries

    def store_text() -> None:
        text = get_session_state()[key]
        try:
            number = widget.parse_text(text)
        except InputError as error:
            entries[key] = _InvalidEntry(text, str(error), value)
        else:
            store(number)

    entry = entries.get(key)
    if entry and (entry.text, entry.value) != (st.session_state.get(key), value):
        del entries[key]
        entry = None
    default = _sync_text(key, entry.text if entry else widget.format_value(value))
    widget(label, entry and entry.message, value=default, key=key, on_change=store_text, **options)


def _sync_text(key: str, text: str) -> str:
    """Make a text field show `text`, and return the default to pass to it.

    Setting the field on every run would erase what the user has begun to type in it.
    """
    if st.session_state.get(key, text) == text:
        return text
    st.session_state[key] = text
    return ""


def _get_feedback() -> _Feedback:
    state = get_session_state()
    if "feedback" not in state:
        state["feedback"] = _Feedback()
    feedback: _Feedback = state["feedback"]
    return feedback
