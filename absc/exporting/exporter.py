"""From a run's folder to an exported one, which is compared with the run before it is kept."""

import csv
import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from absc import paths
from absc.data.reading import SentimentFile, read_labelled
from absc.document import Document, Opinion
from absc.exporting.calibration import calibrated
from absc.exporting.encoder import encoder_graph
from absc.exporting.heads import head_graphs
from absc.inference import exported
from absc.inference.exported import Agreement, ExportedModel
from absc.inference.onnx_runtime import OnnxRuntime
from absc.inference.passages import Splitter, mask_id
from absc.inference.runtime import Groups, Runtime
from absc.metrics import Predictions
from absc.models.span import SpanModel
from absc.models.span_network import SpanNetwork
from absc.output.overwriting import record_output, require_writable
from absc.runs.card import CARD, card_text
from absc.runs.result import MODEL, RESULT, STATUS, Result, read_result
from absc.runs.saved_model import SavedModel, load_model
from absc.runs.torch_runtime import TorchRuntime
from absc.scheme import Scheme
from trees.encoder.bert import Bert, is_bert_like
from trees.errors import InputError, require_choice
from trees.io.storage import digest, write_json

log = logging.getLogger(__name__)

_CALIBRATION, _CHECK = (paths.BUNDLED / "demo" / f"{split}.csv" for split in ("train", "test"))
_CALIBRATION_ROWS, _CHECK_CHARACTERS = 100, 40_000
_LOW_AGREEMENT = 0.9


def export_run(
    run: Path,
    out: Path,
    scheme: str | None,
    check: str | Path | None,
    columns: Mapping[str, str | None] | None,
    overwrite: bool,
    calibrate: str | Path | None = None,
) -> Agreement:
    """Write the exported folder. `absc.export` explains the arguments."""
    saved = _exportable(run)
    result = read_result(run)
    _require_output(out, [run, check, calibrate], overwrite)
    file = SentimentFile(check or _CHECK, skip_invalid=True, columns=columns)
    documents = _sample(file)
    labelled = (
        read_labelled([SentimentFile(calibrate, columns=columns)], None)[0] if calibrate else []
    )

    runtime = TorchRuntime(run, "cpu", trees=None, trust_provider=False)
    model = runtime.pipeline.model
    assert isinstance(model, SpanModel)
    _require_encoder(model, run)
    if scheme is not None:
        require_choice("The scheme", scheme, [each.name for each in model.schemes])
    followed, splitter = model.scheme(scheme), model.splitter
    if calibrate and not followed.calibration:
        raise InputError(
            f"{run} gives no confidence to calibrate. Train with model.encoder=ready or "
            "model.confidence=true, on data with opinion words."
        )
    files = _graphs(runtime, model, followed, splitter)
    files[exported.TOKENIZER] = model.checkpoint.tokenizer.backend_tokenizer.to_str().encode()
    files[exported.HASHES] = exported.pack_hashes(saved.sentence_hashes)
    manifest = ExportedModel(
        labels=saved.labels,
        scheme=followed,
        languages=saved.languages,
        before=model.frame.before,
        after=model.frame.after,
        unknown=splitter.unknown,
        mask=mask_id(model.checkpoint),
        room=splitter.room,
        checksums={name: exported.checksum(content) for name, content in files.items()},
    )

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=out) as scratch:
        draft = Path(scratch)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        exported.write_export(draft, manifest)
        agreement = _compare(runtime, OnnxRuntime(draft), followed.name, documents, file.path.name)
        manifest.agreement = agreement
        if calibrate:
            calibration = calibrated(OnnxRuntime(draft), labelled)
            manifest.scheme = followed.model_copy(update={"calibration": calibration})
        exported.write_export(draft, manifest)
        write_json(draft / exported.RUN_RESULT, _summary(result, manifest).model_dump())
        (draft / CARD).write_text(card_text(result, manifest), encoding="utf-8", newline="\n")
        for name in (*files, exported.RUN_RESULT, CARD, exported.EXPORT):
            shutil.move(draft / name, out / name)
            record_output(out / name)
    if not agreement.aspects:
        log.warning("The run finds no aspect in those texts. Give some of its own with --check.")
    elif agreement.same_labels < _LOW_AGREEMENT * agreement.aspects:
        log.warning("The export often differs from the run. Score both with `absc evaluate`.")
    return agreement


def _exportable(run: Path) -> SavedModel:
    if exported.is_exported(run):
        raise InputError(f"{run} is an exported model already. Give a training run.")
    saved = load_model(run)
    settings = saved.recipe["model"]
    if settings.get("name") != "span" or "_target_" in settings:
        kind = settings.get("_target_") or f"model={settings.get('name')}"
        raise InputError(f"Only a run of model=span can be exported, and {run} is one of {kind}.")
    if saved.recipe.get("trees"):
        raise InputError(
            f"{run} weighs words by a tree, and an exported model has no parser. "
            "Export a run with trees=none."
        )
    if not (run / RESULT).is_file():
        raise InputError(f"{run} has not finished: it has no {RESULT}.")
    return saved


def _require_encoder(model: SpanModel, run: Path) -> None:
    config = model.checkpoint.config
    if not is_bert_like(config) or config.hidden_act != "gelu":
        raise InputError(
            "Only encoders with the architecture of BERT or RoBERTa can be exported, such as "
            f"MiniLM. That of {run} is another, of type {config.model_type!r}."
        )
    if not model.checkpoint.tokenizer.is_fast:
        raise InputError(
            f"The tokenizer of {run} is written in Python, so it cannot be exported. "
            "Train with an encoder that has a tokenizer.json."
        )


def _require_output(out: Path, inputs: list[str | Path | None], overwrite: bool) -> None:
    if out.is_file():
        raise InputError(f"The output must be a folder, and {out} is a file.")
    if any((out / name).exists() for name in (STATUS, MODEL, RESULT)):
        raise InputError(f"{out} holds a run or its result. Give the export a folder of its own.")
    files = (out / name for name in (*exported.FILES, CARD))
    require_writable(*files, inputs=inputs, overwrite=overwrite)


def _sample(file: SentimentFile) -> list[Document]:
    """The first rows that have a text, with the aspects that the file names, if any."""
    documents, size = [], 0
    for document in file.annotated() if file.names_aspects else file.documents():
        if not document.skipped and document.sentence:
            documents.append(document)
            size += len(document.text)
        if size >= _CHECK_CHARACTERS:
            break
    if not documents:
        raise InputError(f"{file.path} has no text.")
    return documents


def _graphs(
    runtime: TorchRuntime, model: SpanModel, scheme: Scheme, splitter: Splitter
) -> dict[str, bytes]:
    network = runtime.network
    assert isinstance(network, SpanNetwork)
    assert isinstance(network.encoder, Bert)
    with _CALIBRATION.open(encoding="utf-8", newline="") as file:
        texts = {row["text"] for row in islice(csv.DictReader(file), _CALIBRATION_ROWS)}
    samples = (model.frame.around(part) for text in texts for part in splitter.passages(text))
    length = len(model.frame.before) + splitter.room + len(model.frame.after)
    graphs = head_graphs(network.output.of_scheme(scheme))
    special = model.checkpoint.tokenizer.special_tokens_map
    return {exported.ENCODER: encoder_graph(network.encoder, length, samples, special), **graphs}


def _compare(
    run: Runtime, export: Runtime, scheme: str, documents: Sequence[Document], name: str
) -> Agreement:
    """Both label the file's aspects, or where it names none, those that the run finds."""
    texts = list(dict.fromkeys(document.text for document in documents))
    expected, found = (runtime.extract(texts, scheme) for runtime in (run, export))
    if not any(document.aspects for document in documents):
        documents = list(map(Document, texts, map(_aspects, expected)))
    theirs, ours = (
        [opinion.label for group in runtime.classify(documents, scheme) for opinion in group]
        for runtime in (run, export)
    )
    return Agreement(
        on=name,
        texts=len(texts),
        opinions=sum(map(len, expected)),
        exported_opinions=sum(map(len, found)),
        same_opinions=(_whole_opinions(expected) & _whole_opinions(found)).total(),
        aspects=len(theirs),
        same_labels=sum(first == second for first, second in zip(theirs, ours, strict=True)),
    )


def _aspects(opinions: Iterable[Opinion]) -> tuple[Opinion, ...]:
    return tuple(dict.fromkeys(Opinion(o.start, o.end) for o in opinions if o.start is not None))


def _whole_opinions(groups: Groups) -> Counter[tuple[object, ...]]:
    return Counter(
        (number, o.start, o.end, o.label, o.opinion_spans, o.category)
        for number, group in enumerate(groups)
        for o in group
    )


def _summary(result: Result, manifest: ExportedModel) -> Result:
    """The run's result as `absc evaluate` needs it. A report must not take the two for one."""
    changes = {
        "predictions": Predictions(labels=manifest.labels),
        "corpora": None,
        "identity": digest([result.identity, manifest.checksums]),
        "row": result.row | {"model": f"{result.row['model']} int8"},
        "inputs": result.inputs | {"export": manifest.scheme.name},
    }
    return result.model_copy(update=changes)
