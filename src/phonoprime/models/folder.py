"""The model folder: all that recognition needs, loaded strictly, offline and without pickle."""

import re
from pathlib import Path
from typing import Annotated, Any

import transformers
from pydantic import Field, ValidationError
from tokenizers import Tokenizer
from transformers.initialization import no_init_weights

from phonoprime.config.data import Settings
from phonoprime.config.schema import DecodingSettings, EncoderSettings
from phonoprime.errors import PhonoprimeError
from phonoprime.models.connectors import ConnectorName
from phonoprime.models.ctc import CtcHead, Units
from phonoprime.models.encoders import Encoder
from phonoprime.models.hub import MODEL_FILES, download
from phonoprime.models.llm import random_llm
from phonoprime.models.ngrams import Ngrams
from phonoprime.models.speech_model import CtcModel, Pace, SpeechLlm
from phonoprime.models.vocabulary import Output, Vocabulary
from phonoprime.models.weights import copy_into, load_tensors, save_tensors, tensors_of
from phonoprime.storage import read_json, write_json, write_text

FORMAT_VERSION = 1
MANIFEST_FILE = "phonoprime.json"
WEIGHTS_FILE = "model.safetensors"
TOKENIZER_FILE = "tokenizer.json"
NOISE_FILE = "noise.safetensors"
NGRAMS_FILE = "ngrams.safetensors"
LEXICON_FILE = "lexicon"
CARD_FILE = "README.md"


class Description(Settings):
    """What a model is for, and how it was made."""

    system: str
    language: str
    g2p: str
    lexicon: Annotated[str, Field(pattern=rf"^{LEXICON_FILE}[^/\\]*$")] | None = None
    hours: float  # of training speech
    output: Output
    decoding: DecodingSettings
    lineage: dict[str, str]  # each stage's weights digest


class EncoderManifest(Settings):
    settings: EncoderSettings
    config: dict[str, Any]
    units: Units
    inventory: list[str]


class LlmManifest(Settings):
    connector: ConnectorName
    config: dict[str, Any]
    end: int
    markers: dict[str, list[int]]
    phoneme_tokens: dict[str, int]
    pace: Pace


class Manifest(Settings):
    format_version: int
    description: Description
    encoder: EncoderManifest
    llm: LlmManifest | None


def save_model(folder: Path, model: CtcModel, description: Description) -> None:
    save_tensors(folder / WEIGHTS_FILE, tensors_of(model))
    llm = None
    if isinstance(model, SpeechLlm):
        vocabulary = model.llm.vocabulary
        write_text(folder / TOKENIZER_FILE, vocabulary.tokenizer.to_str())
        if model.ngrams:
            model.ngrams.save(folder / NGRAMS_FILE)
        llm = LlmManifest(
            connector=model.connector_name,
            config=_portable(model.llm.network.config),
            pace=model.pace,
            **vocabulary.describe(),
        )
    settings = model.encoder.settings
    encoder = EncoderManifest(
        settings=settings.model_copy(update={"name": public_name(settings.name)}),
        config=_portable(model.encoder.config),
        units=model.head.units,
        inventory=model.head.inventory,
    )
    manifest = Manifest(
        format_version=FORMAT_VERSION, description=description, encoder=encoder, llm=llm
    )
    write_json(folder / MANIFEST_FILE, manifest.model_dump(mode="json"))


def public_name(backbone: str) -> str:
    """A Hub name as it is, a folder by its last part: a shared model must not reveal paths."""
    return Path(backbone).name if Path(backbone).expanduser().is_dir() else backbone


def find_model(name: str) -> Path:
    """A model's folder, from that folder, its run's folder, or its name on the Hub."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return folder / "model" if (folder / "model" / MANIFEST_FILE).is_file() else folder
    # A mistyped path must not fetch a stranger's model, nor be sent to the Hub.
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) or folder.parent.is_dir():
        raise PhonoprimeError(f"{name} is not a folder. Give RUN/model of a finished run.")
    return download(name, [*MODEL_FILES, f"{LEXICON_FILE}*"])


def load_model(folder: Path) -> tuple[CtcModel, Description]:
    manifest = read_manifest(folder)
    with no_init_weights():
        model = _build(manifest, folder)
    path = folder / WEIGHTS_FILE
    own, (saved, _) = tensors_of(model), load_tensors(path)
    copy_into(own, saved, path)
    if extra := saved.keys() - own.keys():
        raise PhonoprimeError(f"{path} holds {min(extra)}, which {MANIFEST_FILE} has no place for.")
    return model.eval(), manifest.description


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise PhonoprimeError(f"{folder} has no {MANIFEST_FILE}. Give RUN/model of a finished run.")
    try:
        content = read_json(path)
        if (version := content["format_version"]) > FORMAT_VERSION:
            raise PhonoprimeError(
                f"{folder} has format version {version}, newer than this phonoprime's "
                f"({FORMAT_VERSION}). Upgrade phonoprime."
            )
        return Manifest.model_validate(content)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
        raise _damaged(path, cause) from None
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None


def _build(manifest: Manifest, folder: Path) -> CtcModel:
    encoder = Encoder(_config(manifest.encoder.config), manifest.encoder.settings)
    head = CtcHead(encoder.width, manifest.encoder.inventory, manifest.encoder.units)
    if (part := manifest.llm) is None:
        return CtcModel(encoder, head)
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    except Exception as error:  # tokenizers raises plain Exception
        raise _damaged(folder / TOKENIZER_FILE, error) from None
    vocabulary = Vocabulary(tokenizer, part.end, part.markers, part.phoneme_tokens)
    llm = random_llm(_config(part.config), vocabulary)
    llm.network.tie_weights()  # skipped along with initialisation
    model = SpeechLlm(encoder, head, part.connector, llm, part.pace)
    if manifest.description.decoding.ngram_weight:
        model.ngrams = Ngrams.load(folder / NGRAMS_FILE, vocabulary)
    return model


def _portable(config: Any) -> dict[str, Any]:
    """Whole, not as a difference from defaults that a later transformers may change."""
    local = ("_name_or_path", "auto_map")
    return {key: value for key, value in config.to_dict().items() if key not in local}


def _config(values: dict[str, Any]) -> Any:
    if (kind := values.get("model_type")) not in transformers.CONFIG_MAPPING:
        raise PhonoprimeError(
            f"this transformers has no {kind} architecture. Upgrade transformers."
        )
    return transformers.AutoConfig.for_model(**values)


def _damaged(path: Path, cause: object) -> PhonoprimeError:
    return PhonoprimeError(
        f"{path} is missing, truncated or damaged ({cause}). Restore it from a whole copy."
    )
