"""A tree drawn from left to right, which leaves room for long names."""

import re
import textwrap

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from superlearner_core.data.columns.spelling import counted, shortened
from superlearner_core.evaluation.refits import READABLE_DEPTH
from superlearner_core.evaluation.rules import Node, Rules
from superlearner_core.reporting.figures.style import GREY, literal, new_figure
from superlearner_core.reporting.rules import node_results, rule_words

# Boxes are opaque and pale with dark text, so they read alike on a light and a dark page.
_INK, _LOW_TO_HIGH = "#16181D", ["#CFE6F5", "#F4F1EA", "#F5B183"]
_CLASS_FILLS = ("#CFE6F5", "#F7EBB5", "#F5B183", "#C5E8D9", "#EBCFE0", "#DDDDDD")
# So many letters fit across a tablet.
_LETTERS_ACROSS, _MOST_LINES = 85, 3


def tree_figure(rules: Rules) -> go.Figure:
    """Each box holds the answer that leads to it. Deeper levels are cut off, and the box says so."""
    nodes = {at: node for at, node in enumerate(rules.nodes) if node.depth <= READABLE_DEPTH}
    ends = [at for at, node in nodes.items() if node.asks is None or node.depth == READABLE_DEPTH]
    height = {at: float(row) for row, at in enumerate(ends)}
    for at in reversed([at for at in nodes if at not in height]):
        height[at] = float(np.mean([height[child] for child, node in nodes.items() if node.parent == at]))
    columns = max(node.depth for node in nodes.values()) + 1
    width = min(40, _LETTERS_ACROSS // columns)
    texts = {at: _lines(rules, node, at in ends, width) for at, node in nodes.items()}
    figure = new_figure(height=40 + len(ends) * (24 + 16 * max(map(len, texts.values()))), showlegend=False)
    for at, node in nodes.items():
        if at:
            bend, start = node.depth - 0.5, height[node.parent]
            figure.add_scatter(
                x=[node.depth - 1, bend, bend, node.depth],
                y=[start, start, height[at], height[at]],
                mode="lines",
                line={"color": GREY, "width": 1 + 5 * node.rows / nodes[0].rows},
                hoverinfo="skip",
            )
        figure.add_annotation(
            x=node.depth,
            y=height[at],
            text="<br>".join(texts[at]),
            hovertext="<br>".join(map(literal, textwrap.wrap(rule_words(node), 60))),
            showarrow=False,
            font={"color": _INK, "size": 12},
            bgcolor=_fill(rules, node),
            bordercolor=GREY,
            borderpad=4,
        )
    figure.update_xaxes(visible=False, fixedrange=True, range=[-0.4, columns - 0.5])
    return figure.update_yaxes(visible=False, fixedrange=True, range=[len(ends) - 0.5, -0.5])


def _lines(rules: Rules, node: Node, last: bool, width: int) -> list[str]:
    lines = _wrapped(node.answer or "Everyone", width)
    if len(lines) > _MOST_LINES + 1:
        # The end holds the threshold, which matters more than the middle of a name.
        lines = [lines[0], f"{lines[1]}…", *lines[-2:]]
    results = node_results(rules, node)[:_MOST_LINES]
    largest, *others = (literal(shortened(one, width)) for one in results)
    rows = counted(node.rows, "row")
    if others:
        figures = [f"<b>{largest}</b>", *others, rows]
    else:
        figures = [f"<b>{largest}</b> of {rows}"] if rules.as_shares else [f"mean <b>{largest}</b>", rows]
    return [*map(literal, lines), *figures, *["<i>splits further</i>"] * (last and bool(node.asks))]


def _wrapped(answer: str, width: int) -> list[str]:
    """A long name breaks after an underscore, and a sign stays with its number."""
    marked = re.sub(r"([≤>]) ", "\\1\N{NO-BREAK SPACE}", answer).replace("_", "_\t")
    lines = textwrap.wrap(marked, width + 1, expand_tabs=False, replace_whitespace=False)
    return [line.replace("\t", "") for line in lines]


def _fill(rules: Rules, node: Node) -> str:
    if len(rules.outcomes) > 1:
        return _CLASS_FILLS[node.mean.argmax() % len(_CLASS_FILLS)]
    means = [other.mean[0] for other in rules.nodes]
    place = (
        np.interp(node.mean[0], [min(means), means[0], max(means)], [0, 0.5, 1]) if len(means) > 1 else 0.5
    )
    return str(sample_colorscale(_LOW_TO_HIGH, float(place))[0])
