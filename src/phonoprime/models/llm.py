"""A causal language model that reads tokens and vectors in one sequence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from phonoprime.config.schema import LlmSettings
from phonoprime.models.frames import pad_to_multiple
from phonoprime.models.hardware import device_of
from phonoprime.models.hub import Pretrained
from phonoprime.models.kernels import speed_up_llm, wants_few_shapes
from phonoprime.models.loss import summed_cross_entropy
from phonoprime.models.tokenization import own_token_spellings, pretrained_tokenizer
from phonoprime.models.vocabulary import VECTOR, Output, Vocabulary

HEAD_WIDTH = 32
TOKEN_MULTIPLE, ROW_MULTIPLE = 4, 16


@dataclass(frozen=True)
class Sources:
    """What each example of a batch gives the LLM to transcribe."""

    tokens: list[list[int]]
    vectors: Tensor | None = None  # one row for each VECTOR among the tokens, in order

    @classmethod
    def of_vectors(cls, vectors: Tensor, lengths: Sequence[int]) -> Sources:
        return cls([[VECTOR] * length for length in lengths], vectors)


class LanguageModel(nn.Module):
    def __init__(self, network: Any, vocabulary: Vocabulary) -> None:
        super().__init__()
        speed_up_llm(network)
        self.network, self.vocabulary = network, vocabulary
        self.width: int = network.get_input_embeddings().embedding_dim

    def embed(self, tokens: Tensor, vectors: Tensor | None = None) -> Tensor:
        embeddings = self.network.get_input_embeddings()(tokens.clamp(min=0))
        if vectors is None:
            return embeddings
        return embeddings.index_put((tokens == VECTOR,), vectors.to(embeddings.dtype))

    def pad(self, rows: Sequence[Sequence[int]], side: str = "right") -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_side=side).to(device_of(self))

    def prompts(self, sources: Sources, outputs: Sequence[Output]) -> list[list[int]]:
        return list(map(self.vocabulary.prompt, sources.tokens, outputs, strict=True))

    def forward(
        self,
        sources: Sources,
        outputs: Sequence[Output],
        targets: Sequence[list[int]],
        token_mask: float = 0.0,
    ) -> Tensor:
        """The targets' summed negative log-likelihood. `token_mask` hides earlier target tokens."""
        pairs = list(zip(self.prompts(sources, outputs), targets, strict=True))
        # Each example is joined before it is padded: recurrent layers would read a gap as input.
        tokens = self.pad([prompt + target[:-1] for prompt, target in pairs])
        predicts = self.pad([[0] * (len(prompt) - 1) + [1] * len(t) for prompt, t in pairs]).bool()
        embeddings = self.embed(tokens, sources.vectors)
        if token_mask and self.training:
            is_target = predicts & F.pad(predicts[:, :-1], (1, 0))
            hidden = is_target & (torch.rand(tokens.shape, device=tokens.device) < token_mask)
            embeddings = embeddings.masked_fill(hidden[..., None], 0)
        logits = self._logits_at(predicts, embeddings)
        labels = torch.tensor([token for target in targets for token in target])
        return summed_cross_entropy(logits, labels.to(logits.device))

    def _logits_at(self, positions: Tensor, embeddings: Tensor) -> Tensor:
        places = positions.nonzero(as_tuple=True)
        count = len(places[0])
        if wants_few_shapes(self, self.width):
            places = tuple(pad_to_multiple(axis, 0, ROW_MULTIPLE) for axis in places)
            embeddings = pad_to_multiple(embeddings, 1, TOKEN_MULTIPLE)
        # Selecting inside the model's own forward keeps any scaling that it applies to logits.
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, inputs: inputs[0][places][None]):
            logits = self.network(inputs_embeds=embeddings, use_cache=False).logits.squeeze(0)
        # Even a whole slice would copy the gradient of all the logits.
        return logits[:count] if len(logits) > count else logits


def random_llm(config: Any, vocabulary: Vocabulary) -> LanguageModel:
    network = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    return LanguageModel(network, vocabulary)


def compact_llm(settings: LlmSettings, vocabulary: Vocabulary) -> LanguageModel:
    config = transformers.LlamaConfig(
        vocab_size=vocabulary.size,
        hidden_size=settings.width,
        intermediate_size=2 * settings.width,
        num_hidden_layers=settings.layers,
        num_attention_heads=settings.width // HEAD_WIDTH,
        # Sentences are short, and a low base spends more dimensions on nearby positions.
        rope_parameters={"rope_type": "default", "rope_theta": 500.0},
        # The usual 0.02 suits wide models; a narrow one then takes far longer to find alignment.
        initializer_range=0.64 / settings.width**0.5,
        tie_word_embeddings=True,
        bos_token_id=None,
        eos_token_id=vocabulary.end,
    )
    return random_llm(config, vocabulary)


def pretrained_llm(source: Pretrained, vocabulary: Vocabulary) -> LanguageModel:
    """Added tokens start as the mean of the tokens that used to spell them."""
    network, missing = source.load(transformers.AutoModelForCausalLM)
    source.require_complete(missing)
    if vocabulary.size > network.get_input_embeddings().num_embeddings:
        network.resize_token_embeddings(vocabulary.size, mean_resizing=False)
    spellings = own_token_spellings(vocabulary, pretrained_tokenizer(source)[0])
    with torch.no_grad():
        for table in network.get_input_embeddings(), network.get_output_embeddings():
            for token, spelling in spellings.items():
                table.weight[token] = table.weight[spelling or [vocabulary.end]].mean(dim=0)
    return LanguageModel(network, vocabulary)


def check_is_causal_llm(source: Pretrained) -> None:
    config = source.config()
    is_causal = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if not is_causal or config.is_encoder_decoder:
        raise source.unusable(f"it is a {config.model_type} model, not a causal language model")
