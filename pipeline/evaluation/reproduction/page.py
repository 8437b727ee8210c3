"""A reproduction as one HTML page."""

from collections.abc import Mapping

from pipeline.arrays import Array
from pipeline.evaluation import plots
from pipeline.evaluation.pages import data_url, render_page
from pipeline.evaluation.reproduction import published, tables
from pipeline.evaluation.reproduction.protocol import Reproduction
from pipeline.evaluation.trial import Pairing


def render(reproduction: Reproduction, conditions: Mapping[str, str]) -> str:
    scores, findings = reproduction.scores, reproduction.findings
    families = {
        title: {method: scores[method] for method in methods if method in scores}
        for title, methods in published.FAMILIES.items()
    }
    families["With no published figure"] = {
        name: each for name, each in scores.items() if name not in published.METHODS
    }
    return render_page(
        "reproduction/page.html.jinja",
        conditions=conditions,
        tables=list(tables.result_tables(findings)),
        untrainable=findings.untrainable,
        families={title: _curves(reproduction.pairing, family) for title, family in families.items() if family},
    )


def _curves(pairing: Pairing, scores: Mapping[str, Array]) -> dict[str, str]:
    printed = {method: published.METHODS[method] for method in scores if method in published.METHODS}
    equal_errors = {method: [(each.eer / 100, each.eer / 100)] for method, each in printed.items() if each.eer}
    ranks = {
        method: [(rank, rate / 100) for rank, rate in ((1, each.rank_1), (5, each.rank_5)) if rate]
        for method, each in printed.items()
    }
    return {
        "ROC": data_url(plots.det_plot(pairing, scores, "ROC", equal_errors)),
        "CMC": data_url(plots.cmc_plot(pairing, scores, "CMC", ranks)),
    }
