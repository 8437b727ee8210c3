import numpy as np
import pytest

from pipeline.frontal import X_MM
from pipeline.gabor import ORIENTATIONS, WAVELENGTHS_MM, JetField


@pytest.mark.parametrize("scale", [0, 2])
def test_jet_of_a_wave_has_half_its_height_and_its_phase(scale):
    phase = 2 * np.pi * X_MM / WAVELENGTHS_MM[scale]
    jets = JetField(np.cos(phase)).at(np.array([[40, 50], [45, 31]]))
    assert jets[:, scale * ORIENTATIONS] == pytest.approx(np.exp(-1j * phase[0, [40, 45]]) / 2, abs=0.01)
