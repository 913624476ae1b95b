import pytest


@pytest.fixture(params=["onnxruntime", pytest.param("tvm", marks=pytest.mark.slow)])
def runtime(request):
    return request.param
