"""Make a model whose weights are final as fast as its device allows."""

import torch
from torch import nn

from phonoprime.decoding.recorded import record_steps
from phonoprime.models.hardware import device_of, has_bf16
from phonoprime.models.llm import LanguageModel
from phonoprime.models.packing import pack_for_inference


def prepare_for_inference(model: nn.Module, wants_bf16: bool) -> None:
    if device_of(model).type == "cpu":
        pack_for_inference([model])
        return
    for module in model.modules():
        if isinstance(module, LanguageModel):
            record_steps(module)
        elif isinstance(module, nn.Linear) and wants_bf16 and has_bf16("cuda"):
            module.to(torch.bfloat16)  # autocast would convert it again for every token
