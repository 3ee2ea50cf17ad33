from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest
import torch
import transformers

from benchmarks.textbook import textbook_impact
from tests import tiny
from trees import InputError, PerturbedMasking
from trees.encoder import kernels
from trees.encoder.checkpoint import Checkpoint
from trees.impact import single_masks
from trees.impact.margins import relative_margins

WORDS = ["The", "zyx", "was", "great", ",", "but", "qq", "cold", "."]
OPTIMISED = ["bert", "roberta"]
ALL = [*OPTIMISED, "distilbert"]


@torch.no_grad()
def by_definition(folder, units, layer=-1, metric="dist", spans=False):
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()
    checkpoint = Checkpoint(folder)
    subwords = checkpoint.align(units)
    places = [list(range(start, end)) for start, end in pairwise(subwords.bounds)]

    def view(unit, other):
        ids = torch.tensor(subwords.ids)
        true = ids[places[unit]]
        ids[places[unit] + places[other]] = checkpoint.tokenizer.mask_token_id
        output = model(input_ids=ids[None], output_hidden_states=True)
        if metric == "prob":
            return output.logits[0].softmax(-1)[places[unit], true]
        if metric == "logit":
            return output.logits[0][places[unit], true]
        states = output.hidden_states[layer][0, places[unit]]
        return states.mean(0, keepdim=True) if spans else states

    matrix = np.zeros((len(units), len(units)))
    for i, j in product(range(len(units)), repeat=2):
        change = view(i, i) - view(i, j)
        matrix[i, j] = (change if metric != "dist" else change.norm(dim=1)).mean()
    return matrix


@torch.no_grad()
def superposed_by_definition(folder, words):
    """The estimate with every pair's keys and values built in full, on the stock modules."""
    checkpoint = Checkpoint(folder)
    model, subwords = checkpoint.load_encoder(), checkpoint.align(words)
    word_ids, units = torch.tensor(subwords.word_ids), range(len(words))
    masks = {(i, j): (word_ids == i) | (word_ids == j) for i in units for j in units}
    ids, mask_id = torch.tensor(subwords.ids), checkpoint.tokenizer.mask_token_id
    states = {
        pair: model.embeddings(input_ids=torch.where(mask, mask_id, ids)[None])[0]
        for pair, mask in masks.items()
    }
    far = [[j for j in units if own < 0 or abs(j - own) > 2] or units for own in subwords.word_ids]

    def background_of(passes):
        return torch.stack([sum(passes[j, j][k] for j in js) / len(js) for k, js in enumerate(far)])

    for layer in model.encoder.layer:
        attention, before, middle = layer.attention.self, dict(states), {}
        single, background = [before[unit, unit] for unit in units], background_of(before)
        for (i, j), mask in masks.items():
            one, two = single[i] - background, single[j] - background
            gain = 1 - (one * two).sum(1).relu() / ((one**2 + two**2).sum(1) + 1e-30)
            elsewhere = single[i] if i == j else background + gain[:, None] * (one + two)
            seen = torch.where(mask[:, None], before[i, j], elsewhere)
            heads = [
                project(seen).unflatten(1, (2, -1)).transpose(0, 1)
                for project in (attention.query, attention.key, attention.value)
            ]
            context = torch.nn.functional.scaled_dot_product_attention(*heads)
            middle[i, j] = layer.attention.output(context.transpose(0, 1).flatten(1), before[i, j])
        usual = background_of(middle)
        for i, j in masks:
            out_of_reach = (i == j) & (word_ids >= 0) & ((word_ids - i).abs() > 3)
            fed = torch.where(out_of_reach[:, None], usual, middle[i, j])
            states[i, j] = layer.output(layer.intermediate(fed), middle[i, j])
    return np.array(
        [
            [(states[i, i] - states[i, j])[word_ids == i].norm(dim=1).mean() for j in units]
            for i in units
        ]
    )


@pytest.mark.parametrize("kind", ALL)
def test_exact_matches_the_textbook_loop(encoders, kind):
    masking = PerturbedMasking(encoders[kind])
    checkpoint = masking.checkpoint
    expected = textbook_impact(
        checkpoint.load_encoder(), checkpoint.align(WORDS), checkpoint.tokenizer.mask_token_id
    )
    assert masking.is_optimised == (kind in OPTIMISED)
    assert expected.max() > 0.3
    np.testing.assert_allclose(masking.impact(WORDS), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize(
    "options", [{"layer": 1}, {"layer": -2}, {"metric": "prob"}, {"metric": "logit"}]
)
def test_layers_and_metrics_match_the_definition(encoders, kind, options):
    expected = by_definition(encoders[kind], WORDS[:5], **options)
    found = PerturbedMasking(encoders[kind], **options).impact(WORDS[:5])
    np.testing.assert_allclose(found, expected, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("kind", ALL)
def test_a_span_is_pooled_before_the_distance(encoders, kind):
    spans = ["the soup was", "cold", "but we ate"]
    expected = by_definition(encoders[kind], spans, spans=True)
    found = PerturbedMasking(encoders[kind]).span_impact(spans)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("kind", OPTIMISED)
@pytest.mark.parametrize("block_bytes", [2**27, 9000, 1])
def test_fast_matches_its_definition_in_blocks_of_any_size(
    encoders, kind, block_bytes, monkeypatch
):
    monkeypatch.setattr(single_masks, "_BLOCK_BYTES", block_bytes)
    found = PerturbedMasking(encoders[kind], "fast").impact(WORDS)
    np.testing.assert_allclose(found, superposed_by_definition(encoders[kind], WORDS), atol=1e-4)


def test_blocks_of_long_spans_are_bounded_by_their_subwords():
    word_ids, embedded = torch.arange(32).repeat_interleave(16), torch.zeros(2, 512, 768)
    blocks = single_masks.make_blocks(word_ids, 32, embedded, reach=3)
    assert torch.cat([block.units for block in blocks]).tolist() == list(range(32))
    shifts = max(2 * len(block.positions) * embedded[0].nbytes for block in blocks)
    assert shifts < 200e6  # One block would take 1.6 GB.


@pytest.mark.parametrize("kind", OPTIMISED)
@pytest.mark.parametrize("metric", ["dist", "prob"])
def test_refining_makes_the_strongest_pairs_exact_and_no_others(
    encoders, kind, metric, monkeypatch
):
    exact, refined, whole = (
        PerturbedMasking(encoders[kind], method, metric=metric, refine=refine).impact(WORDS)
        for method, refine in [("exact", 0), ("fast", 1), ("fast", 99)]
    )
    monkeypatch.setattr(single_masks, "REACH", len(WORDS))  # Refining starts from this estimate.
    fast = PerturbedMasking(encoders[kind], "fast", metric=metric).impact(WORDS)
    chosen = np.eye(len(WORDS), dtype=bool)[(fast + fast.T - 9 * np.eye(len(WORDS))).argmax(1)]
    tolerance = 1e-3 * abs(exact).max()
    assert abs(fast - exact).max() > 10 * tolerance
    np.testing.assert_allclose(refined, np.where(chosen | chosen.T, exact, fast), atol=tolerance)
    np.testing.assert_allclose(whole, exact, atol=tolerance)


@pytest.mark.parametrize("kind", OPTIMISED)
@pytest.mark.parametrize("metric", ["dist", "logit"])
def test_refined_spends_its_pairs_and_starts_with_the_closest_calls(
    encoders, kind, metric, monkeypatch
):
    build, words = partial(PerturbedMasking, encoders[kind], metric=metric), [*WORDS, *"abc"]
    exact, refined = build().impact(words), build("refined", refine=1).impact(words)
    monkeypatch.setattr(single_masks, "REACH", len(words))
    estimate = build("fast").impact(words)
    changed = abs(refined - estimate) > 1e-5
    changed |= changed.T
    assert changed.sum() == 2 * len(words)
    assert changed[
        relative_margins(estimate) <= np.sort(relative_margins(estimate), axis=None)[15]
    ].all()
    np.testing.assert_allclose(refined[changed], exact[changed], atol=1e-3)


def test_refined_is_exact_where_that_costs_no_more(bert):
    refined = PerturbedMasking(bert, "refined")
    np.testing.assert_array_equal(refined.impact(WORDS), PerturbedMasking(bert).impact(WORDS))
    with pytest.raises(InputError, match="cannot share one set of passes"):
        refined.measure(refined.checkpoint.align(WORDS), [refined.reading_at(1, "dist")] * 2)


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_batches_kernels_and_shared_passes_change_nothing(bert, method, monkeypatch):
    monkeypatch.setattr(kernels, "choose", lambda *_: kernels.portable)
    options = [(1, "dist"), (2, "dist"), (3, "dist"), (3, "prob")]
    apart = [PerturbedMasking(bert, method, layer=n, metric=m).impact(WORDS) for n, m in options]
    if torch.backends.mkldnn.is_available():
        monkeypatch.setattr(kernels, "choose", lambda *_: kernels.packed)
    masking = PerturbedMasking(bert, method)
    masking.memory = 1
    readings = [masking.reading_at(*option) for option in options]
    together = masking.measure(masking.checkpoint.align(WORDS), readings)
    np.testing.assert_allclose([together[reading] for reading in readings], apart, atol=1e-4)


@pytest.mark.parametrize("method", ["exact", "fast"])
def test_the_shortest_sentences(bert, method):
    masking = PerturbedMasking(bert, method, refine=3 if method == "fast" else 0)
    assert masking.impact(["zyx"]).tolist() == [[0]]
    np.testing.assert_allclose(masking.impact(WORDS[:2]), by_definition(bert, WORDS[:2]), atol=1e-4)


def test_random_weights_follow_their_seed_alone(bert):
    first, again, other = (
        PerturbedMasking(bert, random_weights=True, seed=seed).impact(WORDS) for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("kind", OPTIMISED)
def test_the_max_length_is_used_to_its_last_subword(encoders, kind):
    masking = PerturbedMasking(encoders[kind], "fast")
    assert masking.impact(["a"] * (tiny.WINDOW - 2)).shape == (tiny.WINDOW - 2,) * 2
    with pytest.raises(InputError, match="65 subwords, beyond the max length of 64"):
        masking.impact(["a"] * (tiny.WINDOW - 1))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("bert", {"layer": 4}, "from 1 to 3"),
        ("bert", {"layer": 0}, "from 1 to 3"),
        ("bert", {"layer": 1, "metric": "prob"}, "last layer"),
        ("bert", {"metric": "cosine"}, "dist, prob"),
        ("bert", {"refine": 2}, "impact=fast"),
        ("bert", {"device": "abacus"}, "device 'abacus'"),
        ("distilbert", {"method": "fast"}, "not a BERT or RoBERTa"),
    ],
)
def test_wrong_settings(encoders, kind, options, message):
    with pytest.raises(InputError, match=message):
        PerturbedMasking(encoders[kind], **options)


def test_wrong_inputs(bert, tmp_path):
    with pytest.raises(InputError, match="list of words"):
        PerturbedMasking(bert).impact("a string")
    with pytest.raises(InputError, match="Cannot load the encoder"):
        PerturbedMasking(tmp_path)
