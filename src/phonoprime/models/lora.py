"""Low-rank adapters, so that training an LLM needs no gradients or Adam state for its weights."""

from phonoprime.models.llm import LanguageModel

TUNER = "lora_tuner"


def add_lora(llm: LanguageModel, rank: int, new_tokens: list[int]) -> None:
    """Freeze the LLM, but for adapters on its linear layers and the embeddings of `new_tokens`."""
    import peft  # seconds of imports that other runs do not need

    network, tokens = llm.network, None
    if new_tokens:
        tables = [network.get_input_embeddings()]
        if network.get_output_embeddings().weight is not tables[0].weight:
            tables.append(network.get_output_embeddings())
        tokens = {name: new_tokens for name, module in network.named_modules() if module in tables}
    config = peft.LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules="all-linear", trainable_token_indices=tokens
    )
    # peft changes the network in place. Its wrapper is kept unregistered, so names stay the same.
    vars(llm)[TUNER] = peft.get_peft_model(network, config)


def merge_lora(llm: LanguageModel) -> None:
    """Fold any adapters into the weights, so that the model stands alone without peft."""
    if tuner := vars(llm).pop(TUNER, None):
        llm.network = tuner.merge_and_unload()
        llm.network.tie_weights()
