import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from threading import Timer

import numpy as np
import pytest
import torch
from filelock import FileLock

from scripts.ship_matrices import extend_pack
from tests import tiny
from tests.read_only import read_only_copy
from trees import CachedImpact, InducedTrees, InputError, PerturbedMasking
from trees.encoder import int8
from trees.impact import cache
from trees.io import storage
from trees.io.storage import write_json

TEXTS = [["the", "soup", "was", *["very"] * n, "cold"] for n in range(12)]


class Counting(PerturbedMasking):
    passes = 0
    die_after = None

    def measure_group(self, *arguments):
        if self.passes == self.die_after:
            os.kill(os.getpid(), signal.SIGKILL)
        self.passes += 1
        return super().measure_group(*arguments)


def passes(model, folder, texts=TEXTS, shipped=None, spans=False, die_after=None, **options):
    masking = Counting(model, **options)
    masking.die_after = die_after
    CachedImpact(masking, folder, shipped, spans).matrices(texts)
    return masking.passes


def test_each_text_is_computed_once_whatever_the_decoder(bert, tmp_path):
    masking = Counting(bert)
    impact = CachedImpact(masking, tmp_path)
    InducedTrees(impact).parse(TEXTS + TEXTS)
    InducedTrees(impact, "cle", "free", short_arc_bias=False).parse(TEXTS)
    assert masking.passes == len(TEXTS)
    np.testing.assert_array_equal(impact.matrices(TEXTS)[3], masking.impact(TEXTS[3]))
    assert passes(bert, tmp_path, layer=3, memory_mb=1, device="cpu") == 0


@pytest.fixture
def matmuls():
    """torch's settings for float32 products, which are put back afterwards."""
    backends = torch.backends.cuda.matmul, torch.backends.mkldnn.matmul
    before = [backend.fp32_precision for backend in backends]
    yield backends
    for backend, precision in zip(backends, before, strict=True):
        backend.fp32_precision = precision


def test_all_that_changes_a_matrix_changes_its_key(bert, tmp_path, matmuls):
    variants = [
        *({}, {"layer": 2}, {"metric": "prob"}, {"spans": True}),
        *({"method": "fast"}, {"method": "fast", "refine": 1}),
        *({"method": "refined"}, {"method": "refined", "refine": 1}),
        *({"precision": "int8"}, {"precision": "bfloat16"}),
        *({"random_weights": True}, {"random_weights": True, "seed": 1}),
    ]
    assert [passes(bert, tmp_path, TEXTS[:1], **options) for options in variants] == [1] * len(
        variants
    )
    for backend in matmuls:
        backend.fp32_precision = "tf32"
    assert passes(bert, tmp_path, TEXTS[:1]) == 1


def test_tf32_on_the_gpu_changes_only_the_gpus_recipe(bert, matmuls):
    masking = PerturbedMasking(bert, device="cpu")
    torch.backends.cuda.matmul.fp32_precision = "tf32"
    assert masking.recipe(masking.reading)["precision"] == "float32"
    masking.device = torch.device("cuda")
    assert masking.recipe(masking.reading)["precision"] == "float32-high"


def test_a_long_job_gets_one_hint_and_calls_no_int8_operator(bert, tmp_path, monkeypatch):
    said = []
    monkeypatch.setattr(cache.log, "info", lambda text, *values: said.append(text % values))
    monkeypatch.setattr(int8, "require_support", lambda *_: pytest.fail("int8 was tried"))
    monkeypatch.setattr(CachedImpact, "_compute", lambda *_: None)
    impact = CachedImpact(PerturbedMasking(bert), tmp_path)
    impact.fill(impact.align([["a"] * 5]), [impact.reading])
    assert not said
    impact.fill(impact.align([["a"] * size for size in range(20, 38)]), [impact.reading])
    (hint,) = said
    assert "18 texts" in hint
    assert "impact=" not in hint


def test_weights_are_known_by_content_not_by_name(tmp_path):
    model = tiny.save("bert", tmp_path / "a")
    assert passes(model, tmp_path, TEXTS[:1]) == 1
    model = model.rename(tmp_path / "b")
    assert passes(model, tmp_path, TEXTS[:1]) == 0
    assert passes(tiny.save("bert", model, seed=1), tmp_path, TEXTS[:1]) == 1


def test_damaged_entries_are_recomputed(bert, tmp_path):
    before = CachedImpact(PerturbedMasking(bert), tmp_path).matrices(TEXTS)
    empty, cut, flipped, swapped, other, *_ = sorted(tmp_path.rglob("*.npz"))
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:200])
    content = bytearray(flipped.read_bytes())
    content[230] ^= 1
    flipped.write_bytes(content)
    swapped.write_bytes(other.read_bytes())
    assert passes(bert, tmp_path) == 4
    after = CachedImpact(PerturbedMasking(bert), tmp_path).matrices(TEXTS)
    assert all(map(np.array_equal, before, after))


def test_a_read_only_cache_is_read_and_the_rest_computed(bert, tmp_path, monkeypatch):
    said, masking = [], Counting(bert)
    monkeypatch.setattr(storage.log, "warning", lambda text, *values: said.append(text % values))
    expected = CachedImpact(masking, tmp_path).matrices(TEXTS)
    for entry in sorted(tmp_path.rglob("*.npz"))[:3]:
        entry.unlink()
    with read_only_copy(tmp_path) as folder:
        masking.passes, files = 0, set(folder.rglob("*"))
        impact = CachedImpact(masking, folder)
        for _ in range(2):
            assert all(map(np.array_equal, impact.matrices(TEXTS), expected))
        assert masking.passes == 3
        assert impact.at(masking.reading_at(1, "dist")).matrices(TEXTS[:1])[0].shape == (4, 4)
        assert set(folder.rglob("*")) == files
    assert len(said) == 1
    assert "Permission denied" in said[0]


def test_a_killed_run_loses_nothing_and_two_processes_share_the_rest(bert, tmp_path):
    # The three processes fork from one server, which imports PyTorch for all of them.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "transformers.models.auto.tokenization_auto"])
    victim = context.Process(target=passes, args=(bert, tmp_path), kwargs={"die_after": 3})
    victim.start()
    victim.join()
    assert victim.exitcode == -signal.SIGKILL
    with ProcessPoolExecutor(2, context) as pool:
        assert sum(pool.map(passes, [bert] * 2, [tmp_path] * 2)) == len(TEXTS) - 3


def test_a_text_that_another_process_holds_is_put_off_and_then_awaited(bert, tmp_path):
    masking = Counting(bert)
    impact = CachedImpact(masking, tmp_path)
    store, key = impact.store(impact.reading), impact.align(TEXTS)[0].key
    rival = FileLock(store.folder / "locks" / key, thread_local=False)
    with ThreadPoolExecutor() as elsewhere:
        elsewhere.submit(rival.acquire).result()
    Timer(0.5, lambda: (store.put(key, np.full((4, 4), 7.0)), rival.release())).start()
    assert impact.matrices(TEXTS[:3])[0][0, 0] == 7
    assert masking.passes == 2


def test_the_bar_counts_what_another_process_finishes_meanwhile(bert, tmp_path, monkeypatch):
    impact = CachedImpact(PerturbedMasking(bert), tmp_path)
    texts, store, goals = impact.align(TEXTS[:3]), impact.store(impact.reading), []

    def rival_finishes(bar, goal, subwords):
        goals.append(goal)
        store.put(texts[0].key, np.zeros((4, 4)))

    monkeypatch.setattr(cache, "_advance", rival_finishes)
    with FileLock(store.folder / "locks" / texts[0].key):
        impact.fill(texts, [impact.reading])
    assert goals[-1] == sum(map(impact.masking.cost, texts))


def test_packs_serve_only_their_own_recipe(bert, tmp_path):
    impact = CachedImpact(PerturbedMasking(bert), tmp_path / "first")
    matrices = dict(
        zip((text.key for text in impact.align(TEXTS)), impact.matrices(TEXTS), strict=True)
    )
    pack = tmp_path / "packs" / "ours"
    assert extend_pack(pack, dict(list(matrices.items())[:5])) == 5
    assert extend_pack(pack, matrices) == len(TEXTS) - 5
    write_json(pack / "recipe.json", {"format": 1, "recipe": impact.store(impact.reading).recipe})
    assert passes(bert, tmp_path / "second", shipped=pack.parent) == 0
    assert passes(bert, tmp_path / "second", shipped=pack.parent, layer=1) == len(TEXTS)


def test_a_long_sentence_is_refused_before_any_pass(bert, tmp_path):
    with pytest.raises(InputError, match="max length"):
        passes(bert, tmp_path, [*TEXTS, ["a"] * 99])
    assert not list(tmp_path.rglob("*.npz"))


def test_shards_cover_everything_at_about_equal_cost(bert, tmp_path):
    impact = CachedImpact(PerturbedMasking(bert), tmp_path)
    texts = impact.align([["a"] * n for n in range(1, 40)])
    shards = [impact.shard(texts, index, 3) for index in range(3)]
    assert sorted(subwords.units for shard in shards for subwords in shard) == list(range(1, 40))
    costs = [sum(map(impact.masking.cost, shard)) for shard in shards]
    assert max(costs) < 1.02 * min(costs)


@pytest.mark.parametrize("method", ["exact", "fast", "refined"])
def test_progress_within_a_text_adds_up_to_its_cost(bert, method):
    masking, steps = PerturbedMasking(bert, method, memory_mb=1), []
    subwords = masking.checkpoint.align(["a"] * 18)
    masking.measure(subwords, [masking.reading], steps.append)
    assert len(steps) > 1
    assert sum(steps) == masking.cost(subwords)


def test_texts_that_share_batches_are_claimed_and_stored_one_by_one(bert, tmp_path):
    texts = [["the", word, "was", "cold"] for word in ("soup", "staff", "wine", "a")]
    masking = Counting(bert)
    masking.shares_batches = True
    impact = CachedImpact(masking, tmp_path)
    store, key = impact.store(impact.reading), impact.align(texts)[1].key
    rival = FileLock(store.folder / "locks" / key, thread_local=False)
    with ThreadPoolExecutor() as elsewhere:
        elsewhere.submit(rival.acquire).result()
    Timer(0.5, lambda: (store.put(key, np.full((4, 4), 7.0)), rival.release())).start()
    found = impact.matrices(texts)
    assert masking.passes == 1
    assert found[1][0, 0] == 7
    for number in (0, 2, 3):
        np.testing.assert_allclose(found[number], masking.impact(texts[number]), atol=1e-4)
