import pytest


@pytest.fixture
def no_model(monkeypatch):
    """Fails a test that gets as far as loading a model."""
    monkeypatch.setattr("absc.inference.loading.locate_run", None)
