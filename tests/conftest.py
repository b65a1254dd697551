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
def chord_model(chord_corpus, backbones, tmp_path_factory):
    """A bridge model's folder, trained until it knows the chord corpus's syllables."""
    import tiny

    folder = tmp_path_factory.mktemp("chords")
    splits = {"train": tiny.SPLITS["train"] + tiny.babble(160, 0), "dev": tiny.babble(20, 1)}
    corpus = tiny.write_corpus(
        folder / "corpus", splits, [*tiny.babble(900, 2), "夏天"], pauses=True
    )
    settings = tiny.steps(ctc=500, p2g=600, noisy_p2g=40, joint=20) | {"p2g.batch": 24}
    settings |= {"encoder.name": str(backbones / "spectrum"), "encoder.frozen_layers": 1}
    settings |= {"encoder.layers": 1, "ctc.batch": 8}
    settings |= {"encoder.top_layers": 1, "encoder.top_width": 32, "llm.width": 64, "llm.layers": 2}
    settings |= {
        "augment.time_mask": 0,
        "p2g.warmup": 30,
        "p2g.rate": 2e-3,
        "ctc.warmup": 20,
        "noisy_p2g.rate": 5e-4,
        "joint.rate": 3e-4,
    }
    return tiny.Project(corpus, folder / "run", settings).train("bridge").model
