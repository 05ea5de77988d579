"""The report: one HTML file that opens offline, prints well, and holds no patient rows."""

from base64 import b64encode
from collections.abc import Sequence
from datetime import date

import plotly.io
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from superlearner_core.ensemble.results import Results
from superlearner_core.reporting.findings import run_sentence
from superlearner_core.reporting.report.parts import Picture, Section
from superlearner_core.reporting.sheets import Sheet, csv_bytes, file_stem
from superlearner_core.reporting.verdict import verdict

# Fits A4 and US Letter between the margins.
_FIGURE_WIDTH = 680


def report_html(results: Results, sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"stem": file_stem, "csv_link": _csv_link, "plotted": _plotted}
    environment.tests |= {
        "sheet": lambda part: isinstance(part, Sheet),
        "picture": lambda part: isinstance(part, Picture),
    }
    return environment.get_template("report.html").render(
        outcome=results.outcome.label,
        source=results.task.table.name,
        summary=run_sentence(results),
        today=date.today().isoformat(),
        verdict=verdict(results),
        sections=sections,
        plotly_js=get_plotlyjs(),
    )


def _csv_link(sheet: Sheet) -> str:
    return f"data:text/csv;base64,{b64encode(csv_bytes(sheet.plain())).decode()}"


def _plotted(picture: Picture) -> str:
    figure = picture.figure.to_dict()
    figure["layout"] |= {"width": _FIGURE_WIDTH, "template": plotly.io.templates["plotly_white"]}
    return str(plotly.io.to_json(figure, validate=False))
