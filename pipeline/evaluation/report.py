"""An evaluation as one HTML page that needs nothing beside it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import cv2
import numpy as np

from pipeline.captures.dataset import Dataset
from pipeline.captures.files import read_capture
from pipeline.drawing import draw_sighting
from pipeline.errors import BadInput
from pipeline.evaluation import plots, summary, worst_cases
from pipeline.evaluation.degrade import Degradation, degrade
from pipeline.evaluation.pages import data_url, render_page
from pipeline.evaluation.protocol import Evaluation
from pipeline.recognizer import Recognizer
from pipeline.sighting import Problem


def render_report(
    evaluation: Evaluation,
    verdict: Sequence[str],
    conditions: Mapping[str, str],
    dataset: Dataset,
    recognizer: Recognizer,
    degradation: Degradation | None,
) -> str:
    """The few captures that are drawn are examined again, since an evaluation keeps no images."""

    @cache
    def picture(name: str, is_probe: bool) -> str | None:
        try:
            capture = degrade(read_capture(dataset.captures[name]), degradation, is_probe=is_probe)
        except BadInput:
            return None
        drawn = draw_sighting(capture, recognizer.examine(capture))
        return data_url(cv2.imencode(".jpg", drawn[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].data, "image/jpeg")

    figures = evaluation.figures
    return render_page(
        "report.html.jinja",
        verdict=verdict,
        conditions=conditions,
        captures=summary.capture_table(figures),
        landmarks=figures.landmarks and summary.landmark_table(figures.landmarks),
        methods={method: _method_section(evaluation, method) for method in figures.methods},
        missed=figures.acquisition.failures_to_acquire[: worst_cases.CASES],
        enrolled=set(dataset.gallery),
        picture=picture,
        problems=list(Problem),
    )


def _method_section(evaluation: Evaluation, method: str) -> dict[str, Any]:
    trial, measured = evaluation.trials[method], evaluation.figures.methods[method]
    thresholds = {"1:1": measured.verification_threshold, "1:N": measured.identification_threshold}
    scores = {plots.FUSED: trial.scores} | (trial.channel_scores if len(trial.channel_scores) > 1 else {})
    curves: dict[str, Callable[..., bytes]] = {}
    if measured.fused.eer:
        curves = {"DET curves": plots.det_plot, "CMC curves": plots.cmc_plot}
    return {
        "tables": [
            *summary.method_tables(evaluation.figures, method),
            summary.pose_table(measured),
        ],
        "threshold": measured.verification_threshold,
        "scores": np.isfinite(trial.scores).any()
        and data_url(
            plots.score_plot(
                trial, "Members should lie right of the threshold, and strangers left", trial.scores, thresholds
            )
        ),
        "curves": {title: data_url(plot(trial, scores)) for title, plot in curves.items()},
        "histograms": {
            f"Scores of {name}": data_url(plots.score_plot(trial, name, each, {}))
            for name, each in scores.items()
            if name != plots.FUSED and np.isfinite(each).any()
        },
        "cases": {
            "Members with the lowest scores": worst_cases.weakest_members(trial, evaluation.roster),
            "Others with the highest scores": worst_cases.strongest_impostors(trial, evaluation.roster),
        },
    }
