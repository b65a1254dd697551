"""A small trainable network over a frozen backbone: all the encoder that a CPU can train."""

from torch import Tensor, nn
from torch.nn import functional as F

from phonoprime.models.frames import Frames

STACK = 2  # 25 frames a second still outnumber phonemes, at half the cost
KERNEL = 7


class ConvolutionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, width, (1, KERNEL), padding="same", groups=width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )

    def forward(self, states: Tensor) -> Tensor:
        # As a channels-last image, the frames need no copy and get the fast depthwise kernel.
        mixed = self.convolution(states[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
        return states + self.mlp(states + mixed)


class Top(nn.Module):
    def __init__(self, input_width: int, width: int, layers: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(STACK * input_width, width)
        self.blocks = nn.ModuleList(ConvolutionBlock(width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)

    def forward(self, features: Frames) -> Frames:
        stacked = features.stacked(STACK)
        states = F.gelu(self.narrow(stacked.values))
        for block in self.blocks:
            states = block(Frames(states, stacked.lengths).zero_padded())
        return Frames(self.norm(states), stacked.lengths)
