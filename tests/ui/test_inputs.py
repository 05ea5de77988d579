import streamlit as st
from streamlit.runtime.uploaded_file_manager import DeletedFile, UploadedFile, UploadedFileRec

from superlearner_ui.widgets.inputs import take_upload


def test_an_upload_that_is_reported_twice_is_taken_once(monkeypatch):
    state, taken = {}, []

    def uploader(label, key, on_change):
        for file in (UploadedFile(UploadedFileRec("1", "a.csv", "text/csv", b"x"), None), DeletedFile("1")):
            state[key] = file
            on_change()

    monkeypatch.setattr(st, "session_state", state)
    monkeypatch.setattr(st, "file_uploader", uploader)
    take_upload("Table", "table", lambda *file: taken.append(file))
    assert taken == [("a.csv", b"x")]
