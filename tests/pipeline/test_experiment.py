import json

import pytest
import tiny
from commands import phonoprime_command

import phonoprime

PAPER_ROWS = [
    ("ctc", "g"),
    ("cascade", "p+g"),
    ("base", "g"),
    ("pf", "p+g"),
    ("pf+joint", "g"),
    ("pf+joint", "p+g"),
    ("base+p2g", "g"),
    ("pf+p2g", "p+g"),
    ("pf+joint+p2g", "g"),
    ("pf+joint+p2g", "p+g"),
]


def rows_of(project):
    return json.loads((project.out / "results.json").read_text(encoding="utf-8"))


def test_the_papers_ten_rows_take_sixteen_stages_and_a_second_call_trains_nothing(project):
    phonoprime.experiment(systems=[system for system, _ in PAPER_ROWS], **project.options)
    assert [(row["system"], row["decoding"]) for row in rows_of(project)] == PAPER_ROWS
    assert len(project.stage_folders()) == 16

    table = phonoprime_command("experiment", *project.flags, "--systems", "all").out
    rows = rows_of(project)
    assert [(r["system"], r["decoding"]) for r in rows[10:]] == [
        ("base+text", "g"),
        ("bridge", "g"),
    ]
    assert all(row["test"] == "test" and row["error_rate"] >= 0 for row in rows)
    assert all((project.out / name).exists() for name in ("report.html", "results.tex"))

    again = phonoprime_command("experiment", *project.flags)
    assert "Stages trained by this call: 0" in again.err
    assert (again.out, rows_of(project)) == (table, rows)


def test_subsets_share_p2g_and_one_report(project):
    ids = []
    for hours in 0.0012, 0.002:
        phonoprime.experiment(systems="base+p2g", hours=hours, **project.options)
        ids.append(set((project.out / f"train-ids-{hours}h.txt").read_text().split()))
    assert ids[0] < ids[1] and len(ids[1]) < len(tiny.SPLITS["train"])
    stages = [name.rpartition("-")[0] for name in project.stage_folders()]
    assert (stages.count("p2g"), stages.count("s2p")) == (1, 2)
    assert len({row["hours"] for row in rows_of(project)}) == 2


def test_the_bridge_gets_phoneme_tokens_even_where_the_papers_systems_spell_them(paired, tmp_path):
    spelled = paired.having({"llm.extend_vocabulary": False}, out=tmp_path)
    for system, has_tokens in ("cascade", False), ("bridge", True):
        vocabulary = phonoprime.load(spelled.train(system).model).model.llm.vocabulary
        assert bool(vocabulary.phoneme_tokens) == has_tokens


def test_only_the_bridge_decodes_with_ngrams(project):
    for system, has_ngrams in ("cascade", False), ("base+p2g", False), ("bridge", True):
        assert bool(phonoprime.load(project.train(system).model).model.ngrams) == has_ngrams


def test_an_unknown_system_is_refused_before_training(project):
    with pytest.raises(phonoprime.PhonoprimeError, match="unknown system 'brigde'"):
        phonoprime.experiment(systems="base,brigde", **project.options)
    assert not project.out.exists()
