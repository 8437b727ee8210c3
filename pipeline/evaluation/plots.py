"""The report's plots, as SVG."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter
from scipy.special import ndtr, ndtri

from pipeline.arrays import Array
from pipeline.evaluation import metrics
from pipeline.evaluation.separation import member_ranks
from pipeline.evaluation.trial import Pairing

FUSED = "fused"
# Okabe and Ito's colours, which stay apart for the colour-blind.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999")
DET_TICKS = (0.0001, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8)
MAX_RANK = 20

# By curve: points to compare it with, as (x, rate). They are drawn as rings in its colour.
Marks = Mapping[str, Sequence[tuple[float, float]]]


def det_plot(
    trial: Pairing, scores: Mapping[str, Array], title: str = "Detection error trade-off", marks: Marks | None = None
) -> bytes:
    """On normal-deviate axes, where Gaussian scores give a straight line. A rate of zero lies on the axis."""
    figure, axes = _chart(title, "False accepts, %", "False rejects, %")
    limits = DET_TICKS[0] / 2, DET_TICKS[-1]
    curves = {
        name: metrics.error_curve(each[trial.is_genuine], each[~trial.is_genuine]) for name, each in scores.items()
    }
    _draw(axes, {name: np.clip(curve, limits[0] * 1.05, 0.999) for name, curve in curves.items()}, marks)
    axes.plot(limits, limits, color="#bbbbbb", linewidth=0.8, linestyle=":")
    axes.set_xscale("function", functions=(ndtri, ndtr))
    axes.set_yscale("function", functions=(ndtri, ndtr))
    axes.set(xlim=limits, ylim=limits)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(DET_TICKS, [f"{100 * tick:g}" for tick in DET_TICKS])
        axis.set_minor_locator(NullLocator())
    axes.legend(fontsize="small", loc="upper right")
    return _svg(figure)


def cmc_plot(
    trial: Pairing, scores: Mapping[str, Array], title: str = "Cumulative match", marks: Marks | None = None
) -> bytes:
    figure, axes = _chart(title, "Rank", "Members found by that rank, %")
    ranks = np.arange(1, min(len(trial.people), MAX_RANK) + 1)
    found = {name: metrics.cumulative_match(member_ranks(trial, each), len(ranks)) for name, each in scores.items()}
    _draw(axes, {name: np.stack([ranks, shares]) for name, shares in found.items()}, marks)
    axes.yaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(fontsize="small", loc="lower right")
    return _svg(figure)


def score_plot(trial: Pairing, name: str, scores: Array, thresholds: Mapping[str, float]) -> bytes:
    """On a log scale, since errors come from the tails."""
    figure, axes = _chart(name, "Score", "Comparisons", inches=(9, 2.8) if thresholds else (3.5, 2.6))
    acquired = np.isfinite(scores)
    bins = np.histogram_bin_edges(scores[acquired], bins=50)
    for label, which, colour in ("strangers", ~trial.is_genuine, COLOURS[5]), ("members", trial.is_genuine, COLOURS[0]):
        axes.stairs(
            np.histogram(scores[acquired & which], bins)[0], bins, fill=True, alpha=0.6, color=colour, label=label
        )
    for (mode, score), style in zip(thresholds.items(), ("-", "--"), strict=False):
        axes.axvline(score, color="black", linestyle=style, linewidth=1.2, label=f"threshold in {mode}: {score:.2f}")
    axes.set_yscale("log")
    axes.legend(fontsize="small")
    return _svg(figure)


def _chart(title: str, x: str, y: str, inches: tuple[float, float] = (5.3, 4.4)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=inches, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x, ylabel=y, axisbelow=True)
    axes.grid(color="#e6e6e6")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _draw(axes: Axes, curves: Mapping[str, Array], marks: Marks | None) -> None:
    """A curve is a row of x and a row of y."""
    if FUSED in curves:
        axes.plot(*curves[FUSED], label=FUSED, color="black", linewidth=2.2, zorder=3)
    for index, name in enumerate(name for name in curves if name != FUSED):
        lap, colour = divmod(index, len(COLOURS))
        axes.plot(*curves[name], label=name, color=COLOURS[colour], linewidth=1.2, linestyle="--" if lap else "-")
        for point in (marks or {}).get(name, ()):
            axes.plot(*point, marker="o", fillstyle="none", color=COLOURS[colour])


def _svg(figure: Figure) -> bytes:
    drawn = io.BytesIO()
    figure.savefig(drawn, format="svg", metadata={"Date": None})
    return drawn.getvalue()
