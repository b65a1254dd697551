from pathlib import Path

from phonoprime.cli import options


def demo(out: options.Out = Path("runs/demo")) -> None:
    """Synthesise a small corpus, train every stage on it, and score the model."""
    from phonoprime.demo import run_demo

    print(run_demo(out))
