import pytest

from support.keras_models import PACKAGES, fresh_keras


@pytest.fixture(params=PACKAGES)
def keras(request):
    return fresh_keras(request.param)
