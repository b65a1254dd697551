"""The docs' examples, on the chord corpus and the tiny preset."""

import re
import shlex
import shutil

import pytest
import soundfile
import tiny
from commands import phonoprime_command
from locations import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(?:\./run|phonoprime) (?=check|train|transcribe|adapt|g2p)(.*)")


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        yield kind, re.sub(r"\btt\b", "zh", code)


@pytest.fixture
def users_folder(tmp_path, monkeypatch, chord_corpus):
    """Every file that an example names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("phonoprime.pipeline.jobs._preset_for_hardware", lambda compute: "tiny")
    for name in "recordings", "corpus":
        shutil.copytree(chord_corpus, tmp_path / name)
    for name in "books/a.txt", "medicine.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(chord_corpus / "text.txt", name)
    (tmp_path / "tapes").mkdir()
    for name in "interview.mp3", "lecture.mp4", "tapes/a.mp3":
        soundfile.write(name, tiny.speak("今天下雨"), tiny.RATE, format="mp3")
    (tmp_path / "letters.tsv").write_text("a\tɑ\nn\tn\n", encoding="utf-8")
    (tmp_path / "story.txt").write_text("nana\n")
    return tmp_path


@pytest.fixture(scope="module")
def bridge(chord_corpus, tmp_path_factory):
    return tiny.Project(chord_corpus, tmp_path_factory.mktemp("docs"), {}).train("bridge").model


@pytest.mark.parametrize(
    "name", ["README", "data", "languages", "scoring", "systems", "transcribing"]
)
def test_a_pages_examples_run(users_folder, bridge, name):
    for run in "RUN", "runs/general":
        shutil.copytree(bridge, users_folder / run / "model")
    ran = 0
    for kind, code in blocks(next(page for page in PAGES if page.stem == name)):
        if kind == "python" and "openai" not in code:  # the server has its own tests
            exec(code.replace("Kazan", "今天"), {"samples": tiny.speak("今天")})
            ran += 1
        for command in filter(None, map(COMMAND.match, code.splitlines())):
            outcome = phonoprime_command(*shlex.split(command[1], comments=True))
            assert outcome.status == 0, (command[0], outcome.err)
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
