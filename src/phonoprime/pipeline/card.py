"""The model card."""

from phonoprime.config.schema import COMPACT_LLM
from phonoprime.models.folder import Description, public_name
from phonoprime.models.hub import Pretrained
from phonoprime.pipeline.materials import Materials
from phonoprime.pipeline.systems import System

CARD = """\
---
language: ["{language.code}"]
pipeline_tag: automatic-speech-recognition
library_name: phonoprime
---

# {language.name} speech recogniser

Trained with phonoprime as system `{description.system}`. It writes lower case, without punctuation.

```python
import phonoprime

phonoprime.load("path/to/this/folder").transcribe("recording.wav").text
```

| | |
|---|---|
| Speech | {hours:.2f} hours, {utterances:,} utterances |
| Text | {sentences:,} sentences |
| Phonemes | {description.g2p} |
| Encoder | {encoder} |
| LLM | {llm} |
| Dev {metric} | {dev_error:.1f}% on {dev_utterances:,} utterances |

Dev also chose the checkpoints, so expect more errors on new speech. The licences of the backbones
and of the training data apply to this model, which can give away phrases of its training text.
"""


def model_card(
    materials: Materials, system: System, description: Description, dev_error: float
) -> str:
    data = materials.data
    return CARD.format(
        language=data.language,
        description=description,
        hours=description.hours,
        utterances=len(data.train),
        sentences=len(data.sentences),
        encoder=_credit(materials.encoder_source, "tiny"),
        llm=_credit(materials.llm_source, COMPACT_LLM) if system.connector else "none",
        metric=data.language.metric.upper(),
        dev_error=dev_error,
        dev_utterances=len(materials.dev),
    )


def _credit(source: Pretrained | None, otherwise: str) -> str:
    if source is None:
        return f"{otherwise}, trained from scratch"
    return f"`{public_name(source.name)}`, licence: {source.licence}"
