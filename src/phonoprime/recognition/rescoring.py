"""Let the CTC head judge a search's best texts, since a language model can drift from the audio."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from phonoprime.decoding.transcripts import Decoded
from phonoprime.models.ctc import BLANK
from phonoprime.recognition.timing import Aligner
from phonoprime.text.normalize import normalize


def rescore(best: Decoded, log_probs: Tensor, aligner: Aligner, weight: float) -> Decoded:
    """`log_probs` is the head's: frames, labels. If no text fits the audio, `best` stays."""
    options = [best, *best.runners_up]
    readings = aligner.read([normalize(option.text, aligner.language) for option in options])
    misfits = _misfits([aligner.head.encode(r.phonemes) for r in readings], log_probs)
    scores = [o.log_prob - weight * misfit for o, misfit in zip(options, misfits, strict=True)]
    return options[scores.index(max(scores))]


def _misfits(spellings: Sequence[list[int]], log_probs: Tensor) -> list[float]:
    return F.ctc_loss(
        log_probs[:, None].expand(-1, len(spellings), -1),
        torch.tensor([label for labels in spellings for label in labels], dtype=torch.long),
        torch.full([len(spellings)], len(log_probs)),
        torch.tensor([len(labels) for labels in spellings]),
        blank=BLANK,
        reduction="none",
    ).tolist()
