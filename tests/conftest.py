import gc
import json
import os
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from absc.cli.main import main
from tests import ROOT
from tests.installing import Installed, build_wheel

# This file imports torch only inside fixtures. pytest-xdist's controller reads it too, and would
# spend ten seconds on imports that it never uses.

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collection imports millions of objects that never die, so the collector need not see them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    is_required = item.config.getoption("--no-skips") and not item.get_closest_marker("gpu")
    if report.skipped and is_required:
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    """No test sees the user's cache or W&B account."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        for name in ("ABSC_CACHE_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(home / name.lower()))
        (home / "netrc").touch()
        patch.setenv("NETRC", str(home / "netrc"))
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        if "ABSC_DATA_DIR" in os.environ:
            patch.setenv("ABSC_DATA_DIR", str(Path(os.environ["ABSC_DATA_DIR"]).resolve()))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_corpus_is_downloaded():
    """A test that needs a public file skips, unless ABSC_DATA_DIR has that file."""
    from absc.corpora import downloads

    download, home = downloads.download, downloads.GITHUB

    def guarded(url, target, *arguments, **options):
        if url.startswith(home) and not target.exists():
            pytest.skip(f"ABSC_DATA_DIR does not hold {target.name}")
        return download(url, target, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(downloads, "download", guarded)
        yield


@pytest.fixture(scope="session", autouse=True)
def _cheap_libraries():
    """Spares this process and its children some fixed costs of Python, Hydra and Lightning."""
    from tests import caches

    with pytest.MonkeyPatch.context() as patch:
        caches.install(patch)
        # Handing a few words to other threads costs more than splitting them.
        patch.setenv("TOKENIZERS_PARALLELISM", "false")
        patch.setenv("PYTHONPATH", str(ROOT / "tests" / "startup"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def _demo_is_read_once():
    """Hundreds of jobs train on the demo corpus, which is immutable once it is read."""
    from absc.jobs import train

    load, read = train.load_corpus, {}

    def load_corpus(data, *options):
        if data.source != "bundled":
            return load(data, *options)
        if (key := (repr(data), options)) not in read:
            read[key] = load(data, *options)
        return read[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(train, "load_corpus", load_corpus)
        yield


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    from tests import tiny

    folder = tmp_path_factory.mktemp("encoders")
    kinds = ("bert", "roberta", "distilbert", "modernbert")
    return {kind: str(tiny.save(kind, folder / kind)) for kind in kinds}


@pytest.fixture(scope="session")
def bert(encoders):
    return encoders["bert"]


@pytest.fixture(scope="session")
def corpora():
    """The public corpora, with the golden matrices in a folder beside them."""
    folder = Path(os.environ.get("ABSC_DATA_DIR", "absent"))
    if not (folder / "other-formats").is_dir() or not (folder.parent / "golden").is_dir():
        pytest.skip("ABSC_DATA_DIR does not hold the reference corpora")
    return folder


@pytest.fixture(scope="session")
def english():
    pytest.importorskip("en_core_web_sm")
    return "en_core_web_sm"


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    return Installed(folder / "env", build_wheel(folder))


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs `absc` in this process, from a scratch folder, and checks its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        capsys.readouterr()
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert status == code, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="session")
def small(bert, _demo_is_read_once):
    """Overrides for a training job of about a second."""
    return [
        f"impact.model={bert}",
        f"vectors.model={bert}",
        "model.hidden=16",
        "fit.learning_rate=0.01",
        "trainer.max_epochs=2",
        "trainer.accelerator=cpu",
        "logger=csv",
    ]


@pytest.fixture
def train(cli, small):
    """Trains a small job into `folder`, and returns its result."""

    def run(*overrides, folder="run", drop=()):
        kept = [override for override in small if not override.startswith(drop)]
        printed = cli("train", *kept, f"output_dir={folder}", *overrides)
        run.out, run.err = printed.out, printed.err
        return json.loads(Path(folder, "result.json").read_text())

    return run


@pytest.fixture(scope="session")
def _trained_once(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        main(["train", *small, "output_dir=run"])
    return folder / "run"


@pytest.fixture
def trained(cli, _trained_once):
    """The name of a folder that holds what `train()` would leave. It is the test's own copy."""
    return shutil.copytree(_trained_once, "run")


@pytest.fixture
def interrupt(monkeypatch):
    """Sends this process a signal once, in the given training step."""
    from absc.training.classifier import Classifier

    def arm(number, step, module=Classifier):
        def on_batch(running, *_):
            if running.global_step == step:
                monkeypatch.delattr(module, "on_train_batch_start")
                os.kill(os.getpid(), number)

        monkeypatch.setattr(module, "on_train_batch_start", on_batch, raising=False)

    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    # A shell starts background jobs with SIGINT ignored, and Python then installs no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arm
    for number, handler in handlers.items():
        signal.signal(number, handler)
