"""The stages and losses against the paper's section III."""

import numpy as np
import pytest
import tiny
import torch

from phonoprime.models.hardware import device_of
from phonoprime.models.vocabulary import Output
from phonoprime.models.weights import load_tensors, tensors_of
from phonoprime.pipeline.systems import P2G, S2P, SYSTEMS, TEXT, lineage

STAGES = {stage.name: stage for system in SYSTEMS.values() for stage in lineage(system.stages)}
CNN = ("feature_extractor.", "network.conv1.", "network.conv2.", "network.embed_positions.")


def all_examples(task):
    task.model.eval()
    return task.examples(list(range(8)), np.random.default_rng(0))


def plain_log_likelihood(llm, source, marker, target):
    """One unpadded example through the transformers model, with logits at every position."""
    embed, markers = llm.network.get_input_embeddings(), llm.vocabulary.markers
    ids = [
        torch.tensor(t, device=device_of(llm)) for t in (markers["start"], markers[marker], target)
    ]
    prefix = torch.cat([embed(ids[0]), source, embed(ids[1])])
    logits = llm.network(inputs_embeds=torch.cat([prefix, embed(ids[2])])[None]).logits[0]
    return sum(logits[len(prefix) - 1 + i].log_softmax(-1)[token] for i, token in enumerate(target))


def plain_projection(model, features):
    states = model.encoder([features]).values[0]
    states = torch.cat([states, states.new_zeros(-len(states) % 4, states.shape[1])])
    first, _, second = model.connector.mlp
    return second(torch.nn.functional.gelu(first(states.reshape(len(states) // 4, -1))))


def plain_ctc_probability(probabilities, labels):
    """The forward algorithm, over the labels with blanks between them."""
    path = [0, *(state for label in labels for state in (label, 0))]
    alpha = [probabilities[0][state] if place < 2 else 0 for place, state in enumerate(path)]
    for frame in probabilities[1:]:
        reach = [3 if i > 1 and path[i] != path[i - 2] else 2 for i in range(len(path))]
        alpha = [
            frame[s] * sum(alpha[max(0, i + 1 - reach[i]) : i + 1]) for i, s in enumerate(path)
        ]
    return alpha[-1] + alpha[-2]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("s2p", {"encoder", "head"}),
        ("p2g", {"llm"}),
        ("warmup.base+p2g", {"encoder", "connector"}),
        ("finetune.base+p2g", {"encoder", "connector", "llm"}),
    ],
)
def test_each_stage_changes_exactly_the_papers_parameters(paired, tmp_path, name, parts):
    from phonoprime.training.loop import Trainer

    with paired.having({"augment.time_mask": 0.3}).stages() as stages:
        stage, config = STAGES[name], stages.config
        task = stages.task(stage)
        before = {key: tensor.clone() for key, tensor in tensors_of(task.model).items()}
        trainer = Trainer(task, getattr(config, stage.settings), config.compute, 0, tmp_path)
        for step in range(trainer.schedule.steps):
            trainer.step(step)
        stored, _ = load_tensors(stages.trained(stage).weights)
    changed = {key for key, now in tensors_of(task.model).items() if not now.equal(before[key])}
    expected = {k for k in before if k.split(".")[0] in parts and not any(c in k for c in CNN)}
    assert changed == expected == set(stored)


@torch.no_grad()
def test_s2p_loss_is_equation_7(paired):
    with torch.enable_grad(), paired.stages() as stages:
        task = stages.task(S2P)
    examples, expected = all_examples(task), 0.0
    for example in examples:
        states = task.model.encoder([example.features]).values[0]
        probabilities = task.model.head.linear(states).double().softmax(-1).tolist()
        labels = [task.model.head.labels.index(p) for p in example.utterance.phonemes.split()]
        expected -= np.log(plain_ctc_probability(probabilities, labels))
    assert task.loss(examples).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("own_tokens", [True, False])
def test_p2g_loss_is_equation_8(paired, own_tokens):
    with paired.having({"llm.extend_vocabulary": own_tokens}).stages() as stages:
        task = stages.task(P2G)
    llm, expected = task.llm, 0
    for text, phonemes in task.text.train[:8]:
        tokens = torch.tensor(llm.vocabulary.encode_phonemes(phonemes), device=device_of(llm))
        target = [*llm.vocabulary.tokenizer.encode(text).ids, llm.vocabulary.end]
        expected -= plain_log_likelihood(
            llm, llm.network.get_input_embeddings()(tokens), "g", target
        )
    assert task.loss(all_examples(task)).item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize("system", ["base+p2g", "pf+p2g"])
def test_end_to_end_losses_are_equations_3_and_5(paired, system):
    with paired.stages() as stages:
        task = stages.task(STAGES[f"finetune.{system}"])
    examples, model, expected = all_examples(task), task.model, 0
    vocabulary = model.llm.vocabulary
    for example in examples:
        marker, target = "g", [*vocabulary.encode_text(example.utterance.text), vocabulary.end]
        if system == "pf+p2g":
            phonemes = [vocabulary.phoneme_tokens[p] for p in example.utterance.phonemes.split()]
            marker, target = "p+g", [*phonemes, *vocabulary.markers["g"], *target]
        source = plain_projection(model, example.features)
        expected -= plain_log_likelihood(model.llm, source, marker, target)
    assert task.loss(examples).item() == pytest.approx(expected.item(), rel=1e-4)


def test_examples_in_a_batch_do_not_see_each_other(paired):
    with paired.stages() as stages:
        task = stages.task(STAGES["finetune.base+p2g"])
    examples = all_examples(task)
    apart = sum(task.loss([example]).item() for example in examples)
    assert task.loss(examples).item() == pytest.approx(apart, rel=1e-5)


def test_joint_systems_mix_both_formats_in_every_batch(project):
    with project.stages() as stages:
        task = stages.task(STAGES["warmup.pf+joint"])
    for seed in range(5):
        outputs = [e.output for e in task.examples([0, 1, 2, 3], np.random.default_rng(seed))]
        assert outputs.count(Output.GRAPHEMES) == outputs.count(Output.PHONEMES_FIRST) == 2


def test_the_text_control_gets_p2gs_sentences_and_steps_but_no_phonemes(project):
    with project.stages() as stages:
        control, p2g = stages.task(TEXT), stages.task(P2G)
    assert TEXT.settings == P2G.settings
    assert control.lengths.tolist() == p2g.lengths.tolist()
    for plain, prompted in zip(all_examples(control), all_examples(p2g), strict=True):
        assert plain.target == prompted.target
        assert prompted.source and not plain.source


def test_an_extended_vocabulary_has_a_token_for_each_phoneme_and_character(paired):
    with paired.stages() as stages:
        extended = stages.materials.vocabulary(phoneme_tokens=True)
    with paired.having({"llm.extend_vocabulary": False}).stages() as stages:
        plain = stages.materials.vocabulary(phoneme_tokens=False)
    assert len(extended.encode_phonemes("jin1 tian1")) == len(extended.encode_text("今天")) == 2
    assert len(plain.encode_text("今天")) == 6
    for vocabulary in extended, plain:
        for output in Output:
            assert (
                vocabulary.decode(vocabulary.target("今天", "jin1 tian1", output), output) == "今天"
            )


@pytest.mark.parametrize(("llm", "joins"), [("compact", True), ("llama", False)])
def test_only_the_compact_lm_reads_a_short_text_in_runs(backbones, tmp_path, llm, joins):
    words = [first + second for first in "今天下雨他在看书" for second in "我们去山上明晴零"]
    corpus = tiny.write_corpus(tmp_path / "corpus", text=words)
    settings = {"llm.name": llm if joins else str(backbones / llm)}
    with tiny.Project(corpus, tmp_path / "run", settings).stages() as stages:
        read = stages.task(P2G).text.train
    assert (max(len(text) for text, _ in read) > 2) == joins
