"""From nothing to a scored recogniser, on synthetic speech."""

from itertools import islice
from pathlib import Path

from phonoprime.demo.corpus import TEXT_FILE, make_corpus
from phonoprime.pipeline.jobs import train
from phonoprime.preparation import read_split
from phonoprime.recognition.recognizer import load
from phonoprime.scoring import error_rate

# A few hundred words need a much smaller LM than a language does.
SETTINGS = {
    "llm.width": 128,
    "llm.layers": 3,
    "ctc.min_steps": 600,
    "p2g.min_steps": 900,
    "p2g.rate": 3e-3,
}
EXAMPLES = 6


def run_demo(out: Path) -> str:
    """Make the corpus, train on it, and return what the model made of the test sentences."""
    corpus = out / "corpus"
    make_corpus(corpus)
    run = train(
        speech=corpus,
        text=corpus / TEXT_FILE,
        language="en",
        out=out,
        preset="cpu",
        settings=SETTINGS,
    )
    recognizer = load(run.model)
    test = read_split(corpus, "test", recognizer.language)
    said = [utterance.text for utterance in test]
    heard = list(recognizer.recognize_utterances(test).values())
    examples = islice(zip(said, heard, strict=True), EXAMPLES)
    return "\n".join(
        [
            *(f"said:  {reference}\nheard: {hypothesis}\n" for reference, hypothesis in examples),
            f"WER {error_rate(said, heard, 'wer'):.1f}% on {len(test)} sentences of synthetic "
            "speech that were in neither the training speech nor the text.",
            f"Try it: ./run transcribe {run.model} {test[0].audio}",
        ]
    )
