import numpy as np
import pytest
import torch

from phonoprime.decoding.beam import beam_search, by_total
from phonoprime.decoding.stepper import Stepper
from phonoprime.decoding.transcripts import decode_heard
from phonoprime.models.hardware import device_of
from phonoprime.models.llm import Sources
from phonoprime.models.vocabulary import Output
from phonoprime.pipeline.systems import SYSTEMS

BOUND = 24


@pytest.fixture(scope="module")
def llm(paired):
    """Half trained, so that beams cross, repeat themselves and end at different times."""
    settings = {"p2g.min_steps": 30, "p2g.max_steps": 30, "llm.extend_vocabulary": False}
    with paired.having(settings).stages() as stages:
        return stages.model(SYSTEMS["cascade"]).llm


def best_tokens(*arguments, **options):
    return [best.tokens for best, *_ in beam_search(*arguments, **options)]


def random_prompts(llm, lengths):
    vectors = torch.randn(sum(lengths), llm.width, generator=torch.Generator().manual_seed(1))
    sources = Sources.of_vectors(vectors.to(device_of(llm)) * 0.2, lengths)
    return llm.prompts(sources, [Output.GRAPHEMES] * len(lengths)), sources.vectors


@pytest.mark.parametrize(("width", "ngram"), [(3, 3), (3, 0), (1, 0), (2, 1)])
@torch.no_grad()
def test_batched_search_gives_the_tokens_of_generate(llm, width, ngram):
    lengths = [3, 17, 9, 1, 30, 12]
    prompts, vectors = random_prompts(llm, lengths)
    end = llm.vocabulary.end
    ours = best_tokens(Stepper(llm, prompts, vectors), [BOUND] * len(prompts), end, width, ngram)
    for prompt, own_vectors, tokens in zip(prompts, vectors.split(lengths), ours, strict=True):
        expected = llm.network.generate(
            inputs_embeds=llm.embed(llm.pad([prompt]), own_vectors),
            num_beams=width,
            no_repeat_ngram_size=ngram,
            repetition_penalty=1.0,
            max_new_tokens=BOUND,
            eos_token_id=end,
            pad_token_id=end,
        )
        assert list(tokens) == expected[0].tolist()


@torch.no_grad()
def test_the_reordered_cache_gives_what_no_cache_gives(llm):
    lengths = [2, 11]
    prompts, vectors = random_prompts(llm, lengths)
    stepper = Stepper(llm, prompts, vectors)
    rows = list(zip(prompts, vectors.split(lengths), strict=True))
    for parents, tokens in [([0, 0, 1], [5, 6, 7]), ([2, 1, 0, 2], [8, 9, 10, 11]), ([3], [12])]:
        stepper.advance(parents, tokens)
        rows = [
            ([*rows[p][0], token], rows[p][1]) for p, token in zip(parents, tokens, strict=True)
        ]
        for (sequence, own_vectors), cached in zip(rows, stepper.log_probs, strict=True):
            embeddings = llm.embed(llm.pad([sequence]), own_vectors)
            logits = llm.network(inputs_embeds=embeddings, use_cache=False).logits
            torch.testing.assert_close(cached, logits[0, -1].log_softmax(-1), atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_each_prompt_stops_at_its_own_bound(llm):
    prompts, vectors = random_prompts(llm, [4, 4, 4])
    found = best_tokens(Stepper(llm, prompts, vectors), [1, 7, 3], end=-1, width=3)
    assert list(map(len, found)) == [1, 7, 3]


@torch.no_grad()
def test_ranking_by_the_total_is_generate_without_a_length_penalty(llm):
    prompts, vectors = random_prompts(llm, [9])
    [unending] = best_tokens(Stepper(llm, prompts, vectors), [BOUND], end=-1, width=3)
    end = unending[2]  # so that some hypotheses finish early
    [found] = best_tokens(Stepper(llm, prompts, vectors), [BOUND], end, 3, ranking=by_total)
    expected = llm.network.generate(
        inputs_embeds=llm.embed(llm.pad(prompts), vectors),
        num_beams=3,
        length_penalty=0,
        max_new_tokens=BOUND,
        eos_token_id=end,
        pad_token_id=end,
    )
    assert len(found) < BOUND and list(found) == expected[0].tolist()


@torch.no_grad()
def test_an_advisor_counts_as_a_logits_processor_of_generate_does(llm, monkeypatch):
    def advise(histories, tokens):
        return np.sin(tokens * (1 + np.array([[sum(history)] for history in histories]))) - 1

    def process(written, log_probs):
        everything = np.arange(log_probs.shape[1])[None]
        return log_probs + log_probs.new_tensor(advise(written.tolist(), everything))

    monkeypatch.setattr("phonoprime.decoding.beam.ADVISED_CANDIDATES", 10**6)
    (prompts, vectors), end = random_prompts(llm, [9]), llm.vocabulary.end
    plain, advised = (
        best_tokens(Stepper(llm, prompts, vectors), [BOUND], end, 3, advisor=advisor)[0]
        for advisor in (None, advise)
    )
    expected = llm.network.generate(
        inputs_embeds=llm.embed(llm.pad(prompts), vectors),
        num_beams=3,
        logits_processor=[process],
        max_new_tokens=BOUND,
        eos_token_id=end,
        pad_token_id=end,
    )
    assert plain != advised and list(advised) == expected[0].tolist()


@pytest.mark.parametrize("name", ["base+p2g", "pf+p2g"])
def test_decoding_sees_the_prompt_that_training_saw(project, name):
    system = SYSTEMS[name]
    with project.stages() as stages:
        task = stages.task(system.stages[0])
        settings = stages.config.decoding.model_copy(update={"guards": False})
    model, inputs = task.model.eval(), []
    model.llm.network.register_forward_pre_hook(
        lambda _, args, kwargs: inputs.append(kwargs["inputs_embeds"][0]), with_kwargs=True
    )
    example = task.dev_examples()[0]
    with torch.no_grad():
        task.loss([example])
        decode_heard(model, model.hear([example.features]), system.outputs[0], settings)
    trained, decoded = inputs[:2]
    assert len(decoded) == len(trained) - len(example.target) + 1
    assert decoded.equal(trained[: len(decoded)])
