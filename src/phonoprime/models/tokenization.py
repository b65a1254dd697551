"""Build a `Vocabulary`: train a tokenizer for the compact LM, or extend a pretrained one."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from phonoprime.config.schema import LlmSettings
from phonoprime.models.hub import Pretrained
from phonoprime.models.vocabulary import MARKER_TEXTS, START, UNKNOWN_PHONEME, Vocabulary
from phonoprime.preparation.pairs import Pairs

END = "<end>"
MIN_PIECE_COUNT = 10
TEXT_COVERAGE = 0.995
# Byte-level tokenizers write raw bytes as characters below this, and would misread them as tokens.
FIRST_ADDABLE_CHARACTER = "\u0144"


def build_vocabulary(
    settings: LlmSettings, source: Pretrained | None, text: Pairs, transcripts: Pairs
) -> Vocabulary:
    # The text alone is preferred, so that runs on different amounts of speech share P2G.
    pairs = text if _covers(text, transcripts) else [*text, *transcripts]
    if source is None:
        tokenizer = _train_tokenizer([sentence for sentence, _ in pairs], settings.word_pieces)
        return _with_own_tokens(tokenizer, tokenizer.get_vocab()[END], [], pairs)
    tokenizer, end, opening = pretrained_tokenizer(source)
    if settings.extend_vocabulary:
        return _with_own_tokens(_with_whole_characters(tokenizer, pairs), end, opening, pairs)
    markers = {name: _spell(tokenizer, marker) for name, marker in MARKER_TEXTS.items()}
    return Vocabulary(tokenizer, end, markers | {START: opening + markers[START]}, {})


def pretrained_tokenizer(source: Pretrained) -> tuple[Tokenizer, int, list[int]]:
    """The tokenizer, its end token, and the tokens that it opens every text with."""
    try:
        loaded = transformers.AutoTokenizer.from_pretrained(source.folder, trust_remote_code=False)
        tokenizer = Tokenizer.from_str(loaded.backend_tokenizer.to_str())
    except (OSError, ValueError, AttributeError) as error:
        raise source.unusable(error) from None
    if loaded.eos_token_id is None:
        raise source.unusable("its tokenizer has no end token")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    opening = [token for token in loaded("").input_ids[:1] if token == loaded.bos_token_id]
    return tokenizer, loaded.eos_token_id, opening


def own_token_spellings(vocabulary: Vocabulary, original: Tokenizer) -> dict[int, list[int]]:
    """How the pretrained tokenizer writes each token that was added to it."""
    if not vocabulary.phoneme_tokens:
        return {}
    added = vocabulary.tokenizer.get_added_tokens_decoder().items()
    texts = {token: text.content for token, text in added if token >= original.get_vocab_size()}
    texts |= {token: phoneme for phoneme, token in vocabulary.phoneme_tokens.items()}
    texts |= {ids[-1]: MARKER_TEXTS[name] for name, ids in vocabulary.markers.items()}
    return {token: _spell(original, text) for token, text in texts.items()}


def _spell(tokenizer: Tokenizer, text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False).ids


def _characters(pairs: Pairs) -> Iterable[str]:
    return (character for sentence, _ in pairs for character in sentence)


def _phonemes(pairs: Pairs) -> Iterable[str]:
    return (phoneme for _, phonemes in pairs for phoneme in phonemes.split())


def _covers(text: Pairs, transcripts: Pairs) -> bool:
    def coverage(units: Callable[[Pairs], Iterable[str]]) -> float:
        known, needed = set(units(text)), Counter(units(transcripts))
        return sum(n for unit, n in needed.items() if unit in known) / needed.total()

    return min(coverage(_characters), coverage(_phonemes)) >= TEXT_COVERAGE


def _with_own_tokens(
    tokenizer: Tokenizer, end: int, opening: list[int], pairs: Pairs
) -> Vocabulary:
    ids = count(tokenizer.get_vocab_size())
    markers = {name: [next(ids)] for name in MARKER_TEXTS}
    phonemes = dict(zip(sorted({UNKNOWN_PHONEME, *_phonemes(pairs)}), ids, strict=False))
    return Vocabulary(tokenizer, end, markers | {START: opening + markers[START]}, phonemes)


def _with_whole_characters(tokenizer: Tokenizer, pairs: Pairs) -> Tokenizer:
    """Give a token to each character that the tokenizer splits into bytes."""
    characters = sorted(c for c in set(_characters(pairs)) if c >= FIRST_ADDABLE_CHARACTER)
    extended = Tokenizer.from_str(tokenizer.to_str())
    extended.add_tokens([c for c in characters if len(_spell(tokenizer, c)) > 1])
    # Some tokenizers put a space after each added token; bytes are better than changed text.
    sample = [sentence for sentence, _ in islice(pairs, 1000)]
    intact = all(extended.decode(_spell(extended, sentence)) == sentence for sentence in sample)
    return extended if intact else tokenizer


def _train_tokenizer(sentences: Sequence[str], word_pieces: int) -> Tokenizer:
    """Byte-pair encoding; a script with more characters than `word_pieces` gets no merges."""
    pieces = sorted({character for sentence in sentences for character in sentence} - {" "})
    spaced = any(" " in sentence for sentence in sentences)
    merges = []
    if spaced:
        learner = Tokenizer(models.BPE())
        learner.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.BpeTrainer(
            vocab_size=word_pieces, min_frequency=MIN_PIECE_COUNT, show_progress=False
        )
        learner.train_from_iterator(sentences, trainer)
        learned = json.loads(learner.to_str())["model"]
        pieces, merges = sorted(learned["vocab"]), [tuple(pair) for pair in learned["merges"]]
    tokens = [*pieces, *(f"<0x{byte:02X}>" for byte in range(256))]
    ids = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(ids, merges, byte_fallback=True))
    tokenizer.add_special_tokens([END])
    steps: list[decoders.Decoder] = [decoders.ByteFallback()]
    if spaced:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        steps.append(decoders.Metaspace())
    tokenizer.decoder = decoders.Sequence(steps)
    return tokenizer
