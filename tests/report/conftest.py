import pytest

from phonoprime.report import Result

SAID = {f"u{index:03}": "至关重要的事" for index in range(120)}


@pytest.fixture
def result():
    """Make a Mandarin result with one near-homophone in each of its first `wrong` utterances."""

    def make(system, wrong, test="test", hours=10.0, decoding="g"):
        heard = {
            name: "之" + text[1:] if index < wrong else text
            for index, (name, text) in enumerate(SAID.items())
        }
        return Result(system, decoding, test, hours, SAID, heard)

    return make
