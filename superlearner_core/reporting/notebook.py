"""A run at a glance, in a notebook or a terminal: the verdict and the two main tables. No patient's row."""

from html import escape

from superlearner_core.ensemble.results import Results
from superlearner_core.reporting.findings import run_sentence
from superlearner_core.reporting.sheets import Sheet
from superlearner_core.reporting.tables import performance_sheet, weights_sheet
from superlearner_core.reporting.verdict import verdict


def notebook_html(results: Results) -> str:
    headline, *sentences = _sentences(results)
    parts = [f"<p><strong>{escape(headline)}</strong></p>", *(f"<p>{escape(s)}</p>" for s in sentences)]
    for sheet in _sheets(results):
        parts += [
            f"<p><strong>{escape(sheet.title)}</strong></p>",
            sheet.shown().to_html(index=False, border=0, escape=True),
            f"<p><small>{escape(sheet.footnote)}</small></p>",
        ]
    # The classes keep a notebook from reading text between dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def summary_text(results: Results) -> str:
    tables = [
        f"{sheet.title}\n{sheet.shown().to_string(index=False)}\n{sheet.footnote}".rstrip()
        for sheet in _sheets(results)
    ]
    return "\n\n".join(["\n".join(_sentences(results)), *tables])


def _sentences(results: Results) -> list[str]:
    found = verdict(results)
    points = [f"{point.words} {point.figures}".strip() for point in found.points]
    return [found.headline, *points, run_sentence(results), *results.notes]


def _sheets(results: Results) -> list[Sheet]:
    return [performance_sheet(results), weights_sheet(results)]
