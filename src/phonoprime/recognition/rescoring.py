"""Let the CTC head judge a search's best texts, since a language model can drift from the audio."""

from torch import Tensor

from phonoprime.decoding.transcripts import Decoded
from phonoprime.models.ctc import ctc_losses
from phonoprime.models.frames import Frames
from phonoprime.recognition.timing import Aligner
from phonoprime.text.normalize import normalize


def rescore(best: Decoded, log_probs: Tensor, aligner: Aligner, weight: float) -> Decoded:
    """`log_probs` is the head's: frames, labels. If no text fits the audio, `best` stays."""
    options = [best, *best.runners_up]
    readings = aligner.read([normalize(option.text, aligner.language) for option in options])
    heard = Frames(log_probs.expand(len(options), -1, -1), [len(log_probs)] * len(options))
    misfits = ctc_losses(heard, [aligner.head.encode(r.phonemes) for r in readings]).tolist()
    scores = [o.log_prob - weight * misfit for o, misfit in zip(options, misfits, strict=True)]
    return options[scores.index(max(scores))]
