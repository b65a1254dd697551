"""The report as one HTML file that asks nothing of the network."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from rapidfuzz.distance import Levenshtein

from phonoprime.report.charts import hours_charts, learning_charts
from phonoprime.report.results import Curve, Results
from phonoprime.scoring import Score
from phonoprime.scoring.metrics import UNIT_NAMES, units


def render_page(results: Results, curves: Sequence[Curve]) -> str:
    environment = Environment(
        loader=PackageLoader("phonoprime.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    cells = [cell for cell in results.cells if len(cell.scores) == 1]
    tests: list[dict[str, list[str]]] = []  # each test's references are stored once
    test_of = []
    for cell in cells:
        test = {"ids": cell.scores[0].ids, "references": cell.scores[0].references}
        if test not in tests:
            tests.append(test)
        test_of.append(tests.index(test))
    return environment.get_template("report.html").render(
        results=results,
        language=results.language,
        unit_name=UNIT_NAMES[results.language.metric],
        learning_charts=learning_charts(curves),
        hours_charts=hours_charts(results),
        browsable=cells,
        tests=tests,
        test_of=test_of,
        outputs=_outputs,
    )


def _outputs(score: Score) -> dict[int, list[str]]:
    """Each wrong hypothesis and its alignment, a letter a step.

    The letters stand for equal, substitution, homophone, deletion and insertion.
    """
    outputs = {}
    for index in score.tally.errors.nonzero()[0].tolist():
        hypothesis = score.hypotheses[index]
        said, heard = units(score.references[index], score.metric), units(hypothesis, score.metric)
        homophones = set(score.homophones.places.get(index, ()))
        letters = []
        for tag, start, end, other_start, other_end in Levenshtein.opcodes(said, heard).as_list():
            if tag == "replace":
                letters += ["h" if place in homophones else "s" for place in range(start, end)]
            else:
                letters.append(tag[0] * max(end - start, other_end - other_start))
        outputs[index] = [hypothesis, "".join(letters)]
    return outputs
