"""Every system, as a graph of stages. Systems that share a stage train it once."""

from dataclasses import dataclass, replace
from typing import Literal

from phonoprime.config.schema import DecodingSettings
from phonoprime.errors import unknown_name
from phonoprime.models.connectors import ConnectorName
from phonoprime.models.ctc import Units
from phonoprime.models.vocabulary import Output

G, PG = Output.GRAPHEMES, Output.PHONEMES_FIRST

Objective = Literal["ctc", "p2g", "language_modelling", "noisy_p2g", "transcription"]
Corpus = Literal["speech", "text", "transcripts"]


@dataclass(frozen=True)
class Stage:
    name: str
    settings: str  # the section of the configuration that schedules it
    objective: Objective
    corpus: Corpus
    trains: tuple[str, ...]  # parts of the model; the encoder's frozen layers stay frozen
    parents: tuple[Stage, ...] = ()
    units: Units = "phonemes"
    connector: ConnectorName | None = None
    outputs: tuple[Output, ...] = (G,)
    phoneme_tokens: bool = False  # needs a token for each phoneme, whatever the settings say


@dataclass(frozen=True)
class System:
    name: str
    stages: tuple[Stage, ...]  # those that nothing follows
    connector: ConnectorName | None
    outputs: tuple[Output, ...] = (G,)
    units: Units = "phonemes"

    def with_fitted_head(self) -> System:
        """A projector's training moves the encoder away from the head, so fit the head again."""
        if self.connector != "projector":
            return self
        head = Stage(f"head.{self.name}", "head", "ctc", "speech", ("head",), self.stages)
        return replace(self, stages=(head,))

    def search(self, settings: DecodingSettings) -> DecodingSettings:
        """The paper's systems decode from their LLM alone."""
        if self.connector == "bridge":
            return settings
        return settings.model_copy(update={"ngram_weight": 0.0, "ctc_weight": 0.0})

    def decoding(self, output: Output) -> str:
        """As Table II labels it: a cascade passes through phonemes, though its LLM writes none."""
        return PG.value if self.connector == "cascade" else output.value


GRAPHEME_CTC = Stage("ctc", "ctc", "ctc", "speech", ("encoder", "head"), units="graphemes")
S2P = Stage("s2p", "ctc", "ctc", "speech", ("encoder", "head"))
P2G = Stage("p2g", "p2g", "p2g", "text", ("llm",))
TEXT = Stage("text", "p2g", "language_modelling", "text", ("llm",))
CASCADE = Stage("cascade", "cascade", "p2g", "transcripts", ("llm",), (P2G,))
# The same stage as P2G, and trained once, unless the settings spell phonemes out as the paper does.
TOKEN_P2G = replace(P2G, phoneme_tokens=True)
NOISY_P2G = Stage(
    "noisy_p2g",
    "noisy_p2g",
    "noisy_p2g",
    "text",
    ("llm",),
    (S2P, TOKEN_P2G),
    connector="bridge",
    phoneme_tokens=True,
)
JOINT = Stage(
    "joint",
    "joint",
    "transcription",
    "speech",
    ("encoder", "head", "connector", "llm"),
    (NOISY_P2G,),
    connector="bridge",
    phoneme_tokens=True,
)


def end_to_end(name: str, outputs: tuple[Output, ...], *llm_stages: Stage) -> System:
    """Stages 2 and 3 of the paper, after S2P and whatever prepares the LLM."""

    def stage(kind: str, trains: tuple[str, ...], parents: tuple[Stage, ...]) -> Stage:
        plain = Stage(f"{kind}.{name}", kind, "transcription", "speech", trains, parents)
        return replace(plain, connector="projector", outputs=outputs)

    warmup = stage("warmup", ("encoder", "connector"), (S2P, *llm_stages))
    finetune = stage("finetune", ("encoder", "connector", "llm"), (warmup,))
    return System(name, (finetune,), "projector", outputs)


SYSTEMS = {
    system.name: system
    for system in [
        System("ctc", (GRAPHEME_CTC,), None, units="graphemes"),
        System("cascade", (S2P, CASCADE), "cascade"),
        end_to_end("base", (G,)),
        end_to_end("pf", (PG,)),
        end_to_end("pf+joint", (G, PG)),
        end_to_end("base+p2g", (G,), P2G),
        end_to_end("pf+p2g", (PG,), P2G),
        end_to_end("pf+joint+p2g", (G, PG), P2G),
        end_to_end("base+text", (G,), TEXT),
        System("bridge", (JOINT,), "bridge"),
    ]
}


def get_system(name: str) -> System:
    if (known := name.strip().lower()) not in SYSTEMS:
        raise unknown_name("system", name, SYSTEMS)
    return SYSTEMS[known]


def lineage(stages: tuple[Stage, ...]) -> list[Stage]:
    """The stages and all that they follow, parents first."""
    return list(dict.fromkeys(s for stage in stages for s in [*lineage(stage.parents), stage]))
