"""The command line. Commands import what they need late, so that workers can start first."""

import gc
import os
import runpy
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from superlearner_core.ensemble.memory import OUT_OF_MEMORY, is_out_of_memory
from superlearner_core.errors import InputError
from superlearner_ui import DASK_VARIABLE
from superlearner_ui.cli.options import COLUMN_RULES, COLUMNS, FITTING, READING, with_options
from superlearner_ui.cli.streams import guard_streams

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")
File = Annotated[Path, typer.Argument(help="A table: CSV or other text, Excel, SPSS, Stata or SAS.")]
Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit on a Dask cluster, which gets the data.")
]
_MISSING_CODES = {"Codes for missing": {name: COLUMN_RULES[name] for name in ("missing", "verbatim")}}


def main() -> None:
    with guard_streams():
        try:
            app()
        except Exception as error:
            if not (isinstance(error, InputError) or is_out_of_memory(error)):
                raise
            print(f"Error: {error if isinstance(error, InputError) else OUT_OF_MEMORY}", file=sys.stderr)
            sys.exit(2)


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port; else 8501 or the next free.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in the browser.")] = True,
    dask: Dask = None,
) -> None:
    """Super Learner analyses of clinical tables. With no command, opens the dashboard."""
    if context.invoked_subcommand:
        # A command is short, and at the usual threshold a tenth of its start goes on collecting garbage.
        gc.set_threshold(50_000)
        return
    if dask:
        from superlearner_core.ensemble.cluster import cluster_scheduler

        cluster_scheduler(dask)
        os.environ[DASK_VARIABLE] = dask
    package = Path(__file__).parents[1]
    folder = package / "_app" if (package / "_app").is_dir() else package.parent
    # Only `streamlit run` reads the privacy settings that lie beside the script.
    sys.argv = ["streamlit", "run", str(folder / "app.py")]
    sys.argv += [f"--server.port={port}"] * (port is not None) + ["--server.headless=true"] * (not browser)
    runpy.run_module("streamlit", run_name="__main__")


@app.command()
@with_options(READING, COLUMNS)
def describe(
    file: File, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False, **given: Any
) -> None:
    """Say how a file is read, and what each of its columns holds."""
    from superlearner_ui.cli.tables import describe_file

    describe_file(file, as_json, given)


@app.command()
@with_options(FITTING, READING, COLUMNS)
def fit(
    file: File,
    out: Annotated[Path, typer.Option(help="The directory for the results.")],
    settings: Annotated[
        Path | None, typer.Option(help="A settings.json to repeat. Flags override it.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="The most cores to use; else all.")] = None,
    dask: Dask = None,
    report: Annotated[bool, typer.Option(help="Write report.html and model.slm.")] = True,
    with_patient_rows: Annotated[
        bool,
        typer.Option("--with-patient-rows", help="Save the model even if a learner keeps patients' rows."),
    ] = False,
    **given: Any,
) -> None:
    """Fit and validate a Super Learner, print its main tables, and write its files."""
    from superlearner_core.ensemble.scheduler import local_scheduler

    if not dask:
        local_scheduler().warm_up(jobs)
    from superlearner_core.ensemble.cluster import engine_on
    from superlearner_ui.cli.fit import fit_file

    fit_file(file, out, settings, engine_on(dask, jobs), report, with_patient_rows, given)


@app.command()
@with_options(READING, _MISSING_CODES)
def predict(
    model: Annotated[Path, typer.Argument(help="A model file (.slm).")],
    file: File,
    out: Annotated[Path, typer.Option(metavar="CSV", help="The file to write.")],
    call: Annotated[bool, typer.Option("--call", help="Add the call at the model's cut-off.")] = False,
    **given: Any,
) -> None:
    """Predict for new patients. Writes the table's columns, and prediction."""
    from superlearner_ui.cli.predict import predict_file

    predict_file(model, file, out, call, given)
