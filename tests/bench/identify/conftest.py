import pytest
from support.identify_texts import DISTINCT_BIAS, ORIGIN
from support.synthetic_engines import make_samples

from mtbench.identify.training import fit_model


@pytest.fixture(scope="session")
def model():
    return fit_model(make_samples(), ORIGIN)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "声 one.model"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def distinct_model():
    """A model of engines that differ enough for open-set verdicts."""
    return fit_model(make_samples(bias=DISTINCT_BIAS), ORIGIN)
