"""The web server around the pages: privacy headers, the visitor's cookie, and logs without data."""

import gc
import logging
import secrets
import sys
import threading
import traceback
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from superlearner_core.ensemble.scheduler import local_scheduler
from superlearner_core.errors import InputError
from superlearner_ui.sessions import register_event_loop

COOKIE = "superlearner_visitor"
UNEXPECTED = "Something went wrong that is not your doing. Your data and results are still here."
# Whatever a page is made to show, the browser fetches nothing from anywhere else.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval' blob:; "
    "style-src 'self' 'unsafe-inline'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'"
)


def server_options() -> dict[str, Any]:
    """Keywords for `st.App`."""
    return {"middleware": [Middleware(_Private)], "lifespan": _lifespan, "on_script_error": _show_error}


def fault_without_data(error: BaseException) -> str:
    """Where an error and its causes arose, without their messages, which may quote a patient's values."""
    chain = [error]
    while (cause := chain[-1].__cause__) and cause not in chain:
        chain.append(cause)
    return "caused by ".join(
        f"{type(link).__name__} at\n{''.join(traceback.format_tb(link.__traceback__))}" for link in chain
    )


class RedactedLogRecord(logging.LogRecord):
    """A record of any logger. If it concerns an exception, it holds only `fault_without_data`."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        values = self.args.values() if isinstance(self.args, Mapping) else self.args or ()
        # A record that is made in an `except` block may have the message formatted into its text.
        candidates = (*(self.exc_info or ()), self.msg, *values, sys.exception())
        error = next((item for item in candidates if isinstance(item, BaseException)), None)
        self.is_input_error = isinstance(error, InputError)
        if error is not None:
            self.msg = f"{self.module}.{self.funcName}: {fault_without_data(error)}"
            self.args, self.exc_info = (), None


class _Private:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"], headers["Referrer-Policy"] = _POLICY, "no-referrer"
                is_page = headers.get("content-type", "").startswith("text/html")
                # A download kept in the browser's cache would be patients' data on disk.
                if is_page or "/static/" not in scope["path"]:
                    headers["Cache-Control"] = "no-store"
                if is_page and COOKIE not in HTTPConnection(scope).cookies:
                    cookie = f"{COOKIE}={secrets.token_urlsafe(32)}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie + "; Secure" * (scope["scheme"] == "https"))
            await send(message)

        await self.app(scope, receive, send_with_headers)


@asynccontextmanager
async def _lifespan(app: object) -> AsyncIterator[None]:
    # Starlette would spool an upload over 1 MB to a temporary file. Streamlit enforces the size limit.
    MultiPartParser.spool_max_size = sys.maxsize
    logging.setLogRecordFactory(RedactedLogRecord)
    logging.getLogger("streamlit.error_util").addFilter(_is_unexpected)
    register_event_loop()
    threading.Thread(target=_warm_up, daemon=True).start()
    yield
    local_scheduler().close()


def _warm_up() -> None:
    """What the first page needs comes first, and the workers after it."""
    import_module("superlearner_ui.shell")
    local_scheduler().warm_up()
    for name in ("scipy.optimize", "superlearner_ui.panels.results"):
        import_module(name)
    # plotly loads its classes when a figure first needs them.
    import_module("superlearner_core.reporting.figures.performance").roc_axes("").add_scatter().to_json()
    # Later collections need not walk through the libraries.
    gc.freeze()


def _is_unexpected(record: logging.LogRecord) -> bool:
    return not (isinstance(record, RedactedLogRecord) and record.is_input_error)


def _show_error(error: Exception) -> bool:
    from superlearner_ui.widgets.text import problem

    problem(str(error) if isinstance(error, InputError) else UNEXPECTED)
    return True
