"""The docs' examples, on the chord corpus and the tiny preset."""

import gzip
import json
import re
import shlex
import shutil

import pytest
import soundfile
import tiny
from commands import phonoprime_command
from locations import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(?:\./run|phonoprime) (?=check|train|transcribe|adapt|g2p|experiment)(.*)")
PIPED = re.compile(r'^\$ echo "(.*)" \| phonoprime (.*)\n(.*)$', re.MULTILINE)
# Later flags win, so these put the tiny preset under the paper's recipes.
SMALL = ["--preset=tiny", "--g2p=pinyin", "--systems=base+p2g"]


def blocks(page):
    text = page.read_text(encoding="utf-8")
    for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        yield kind, re.sub(r"\btt\b", "zh", code)


@pytest.fixture
def users_folder(tmp_path, monkeypatch, chord_corpus):
    """Every file that an example names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("phonoprime.pipeline.jobs._preset_for_hardware", lambda compute: "tiny")
    (tmp_path / "recipes").symlink_to(ROOT / "recipes")
    for name in "recordings", "corpus", "data_aishell":
        shutil.copytree(chord_corpus, tmp_path / name)
    for name in "books/a.txt", "THUCNews/a.txt", "medicine.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(chord_corpus / "text.txt", name)
    (tmp_path / "news.txt.gz").write_bytes(gzip.compress("今天下雨".encode()))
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
    "name", ["README", "data", "languages", "paper", "scoring", "systems", "transcribing"]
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
            arguments = shlex.split(command[1], comments=True)
            outcome = phonoprime_command(*arguments, *SMALL * (arguments[0] == "experiment"))
            assert outcome.status == 0, (command[0], outcome.err)
            ran += 1
    assert ran


def test_the_phonemes_shown_are_the_phonemes_printed():
    shown = PIPED.findall((ROOT / "docs" / "languages.md").read_text(encoding="utf-8"))
    assert shown
    for text, command, phonemes in shown:
        assert phonoprime_command(*command.split(), stdin=text.encode()).out == f"{phonemes}\n"


def test_the_example_configuration_trains(users_folder):
    [settings] = [code for kind, code in blocks(ROOT / "docs" / "configuration.md")]
    (users_folder / "run.toml").write_text(settings)
    outcome = phonoprime_command("train", "--config=run.toml", "--preset=tiny", "--out=RUN")
    assert outcome.status == 0, outcome.err
    assert json.loads((users_folder / "RUN" / "config.json").read_text())["p2g"]["epochs"] == 3


def test_each_figure_in_the_readme_stands_in_the_docs():
    readme, *docs = (page.read_text(encoding="utf-8") for page in PAGES)
    headlines = readme.partition("## Results")[2].partition("## Limits")[0]
    figures = set(re.findall(r"\d+\.\d+", headlines))
    assert figures and figures <= set(re.findall(r"\d+\.\d+", " ".join(docs)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]
