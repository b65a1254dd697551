"""What hotwords and `adapt` do for terms that a Mandarin model gets wrong, and what they cost.

The terms are three-character stretches of the first half of dev that the model missed and that
the corpus's text lacks. `adapt` sees each inside sentences of that text, never a dev sentence.
"""

import random
from collections.abc import Iterator

import phonoprime
from benchmarks.inputs import Inputs, Result
from phonoprime.corpora.audio import load_utterance
from phonoprime.preparation import read_split
from phonoprime.recognition.cutting import Piece
from phonoprime.recognition.hotwords import Hotwords
from phonoprime.scoring import error_rate
from phonoprime.text.normalize import normalize

TERM, TERMS, CARRIERS_PER_TERM = 3, 50, 12


def new_words(inputs: Inputs) -> Iterator[Result]:
    model, corpus = inputs.model, inputs.corpus("mandarin")
    recognizer, chooser = phonoprime.load(model), random.Random(0)
    dev = read_split(corpus, "dev", recognizer.language)
    said, half = [utterance.text for utterance in dev], len(dev) // 2
    pieces = [Piece(load_utterance(utterance)) for utterance in dev]
    features = {
        id(piece.samples): recognizer.model.encoder.features(piece.samples) for piece in pieces
    }

    def hear(listener: phonoprime.Recognizer, terms: list[str]) -> list[str]:
        listener.model.encoder.features = lambda samples: features[id(samples)]  # frozen, so shared
        hotwords = Hotwords(terms, listener.aligner)
        return [s.text for s in listener.recognize([(piece, hotwords) for piece in pieces])]

    def readable(texts: list[str]) -> list[str]:
        return [
            t for t, r in zip(texts, recognizer.g2p.convert(texts), strict=True) if not r.unreadable
        ]

    text = (corpus / "text.txt").read_text(encoding="utf-8")
    lines = readable(
        [normalize(line, recognizer.language) for line in chooser.sample(text.split(), 3000)]
    )
    lines = [line for line in lines if 8 <= len(line) <= 30 and line not in said]
    plain = hear(recognizer, [])
    missed = {}
    for number, (reference, heard) in enumerate(zip(said[:half], plain, strict=False)):
        stretches = readable([reference[i : i + TERM] for i in range(len(reference) - TERM + 1)])
        if new := [term for term in stretches if term not in heard and term not in text]:
            missed[number] = chooser.choice(new)
    missed = dict(list(missed.items())[:TERMS])
    terms = list(missed.values())
    unrelated = [line[3 : 3 + chooser.randint(2, 4)] for line in lines]
    unrelated = [term for term in unrelated if not any(term in sentence for sentence in said)][:100]

    def report(name: str, heard: list[str]) -> Result:
        recall = sum(term in heard[number] for number, term in missed.items()) / len(missed)
        errors = {
            "cer": error_rate(said, heard, "cer"),
            "cer_of_the_half_without_terms": error_rate(said[half:], heard[half:], "cer"),
            "recall": 100 * recall,
        }
        return {"name": name, "terms": len(terms), **{k: round(v, 2) for k, v in errors.items()}}

    yield report("plain", plain)
    yield report("100-unrelated-hotwords", hear(recognizer, unrelated))
    yield report("terms-as-hotwords", hear(recognizer, terms))
    if recognizer.description.system == "bridge":
        carriers = [(term, chooser.choice(lines)) for term in terms * CARRIERS_PER_TERM]
        cuts = [chooser.randrange(len(line)) for _, line in carriers]
        sentences = [
            line[:at] + term + line[at:] for (term, line), at in zip(carriers, cuts, strict=True)
        ]
        (path := inputs.scratch / "new.txt").write_text("\n".join(sentences), encoding="utf-8")
        run = phonoprime.adapt(model, text=path, out=inputs.scratch / "adapted")
        yield report("adapted", hear(phonoprime.load(run.model), []))
