import pytest

# Imported inside the fixtures, so that the tests of the lower layers never wait for torch.


@pytest.fixture(scope="session")
def chord_corpus(tmp_path_factory):
    import tiny
    import torch

    torch.set_num_threads(
        1
    )  # tiny tensors gain nothing from threads, and a busy machine stalls them
    return tiny.write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    import tiny

    return tiny.write_backbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture
def project(chord_corpus, tmp_path):
    import tiny

    return tiny.Project(chord_corpus, tmp_path / "run", {})


@pytest.fixture(scope="session", params=["xlsr+qwen", "whisper+llama"])
def paired(request, chord_corpus, backbones, tmp_path_factory):
    """A project on pretrained-style backbones. Its stages are shared by the whole session."""
    import tiny

    encoder, llm = request.param.split("+")
    settings = {"encoder.name": str(backbones / encoder), "llm.name": str(backbones / llm)}
    return tiny.Project(chord_corpus, tmp_path_factory.mktemp("paired"), settings)


@pytest.fixture(scope="session")
def chord_model(chord_corpus, tmp_path_factory):
    """A bridge model's folder, trained until it knows the chord corpus's syllables."""
    import tiny

    steps = {"ctc": 200, "p2g": 150, "noisy_p2g": 40, "joint": 60}
    settings = {f"{stage}.{end}_steps": n for stage, n in steps.items() for end in ("min", "max")}
    settings |= {"encoder.top_layers": 1, "encoder.top_width": 32, "llm.width": 64, "llm.layers": 2}
    project = tiny.Project(chord_corpus, tmp_path_factory.mktemp("chords"), settings)
    return project.train("bridge").model
