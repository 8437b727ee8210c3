"""The figures that the two papers print. Rates are in per cent, as they are there."""

from dataclasses import dataclass

from pipeline.cues import Cues


@dataclass(frozen=True)
class Published:
    eer: float | None = None
    auc: float | None = None
    rank_1: float | None = None
    rank_5: float | None = None


# By the part of a paper, then by method.
FAMILIES = {
    "Gabor jets and distances": {
        "gabor-fusion": Published(0.25, 0.0001, 99.76),
        "range-gabor": Published(0.76, 0.0005, 99.15),
        "portrait-gabor": Published(2.45, 0.0044, 95.05),
        "distances": Published(1.57, 0.0012, 96.50),
    },
    "Barycentric wavelets": {
        "wavelets": Published(0.47, 0.0009, 99.76),
        "wavelets-by-score": Published(0.59, 0.0005, 98.79),
    },
    "Iso-geodesic contours": {
        "contours": Published(0.44, 0.0003, 99.51),
        "contours-by-score": Published(1.09, 0.0010, 99.51),
        "contours-nose": Published(1.40, 0.0023, 98.18),
        "contours-left-eye": Published(3.23, 0.0093, 91.06),
        "contours-right-eye": Published(3.97, 0.0120, 90.82),
    },
    "Baselines": {
        "eigenfaces": Published(7.99, 0.0342, 80.92),
        "eigensurfaces": Published(6.85, 0.0294, 91.91),
        "eigen-fusion": Published(5.00, 0.0229, 83.72),
        "fisherfaces": Published(3.77, 0.0104, 92.75),
        "fishersurfaces": Published(3.44, 0.0143, 95.65),
        "fisher-fusion": Published(3.11, 0.0119, 95.90),
    },
    "The topographic report": {
        "edges-hausdorff": Published(rank_1=40, rank_5=55),
        "salient-hausdorff": Published(rank_1=45, rank_5=60),
        "salient-correlation": Published(rank_1=15, rank_5=35),
        "sketch-hausdorff": Published(rank_1=55, rank_5=65),
        "sketch-correlation": Published(rank_1=55, rank_5=65),
        "sketch-points": Published(rank_1=75, rank_5=80),
    },
}
METHODS = {method: figures for family in FAMILIES.values() for method, figures in family.items()}
# Its figures are all by this kind of LDA. Of the others it says only that they did worse.
LDA = "stepwise"
EXPRESSIVE = {"gabor-fusion": Published(eer=0.59, rank_1=98.70)}
LANDMARK_ERROR_MM: dict[Cues, float] = {"portrait": 1.59, "range": 1.98, "jets": 1.29}
