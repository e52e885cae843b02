import pytest
from serving.samples import notebook


@pytest.fixture(scope="module")
def environment():
    return notebook().load()


@pytest.fixture
def episode(environment):
    return environment.episode()
