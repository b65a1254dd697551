import sys
from pathlib import Path
from typing import Annotated

import typer

MAX_WARNINGS = 20


def g2p(
    language: Annotated[str, typer.Option(help="ISO 639 code, such as zh, en or tt.")],
    file: Annotated[
        Path | None, typer.Argument(help="UTF-8 text; standard input if absent or -.")
    ] = None,
    tool: Annotated[
        str,
        typer.Option(
            help="auto, pinyin, g2pm, g2pw, moras, openjtalk, espeak, epitran, phonetisaurus, "
            "lexicon or letters."
        ),
    ] = "auto",
    lexicon: Annotated[
        Path | None,
        typer.Option(help="A lexicon or letter table, or a Phonetisaurus .fst model."),
    ] = None,
) -> None:
    """Print one line of phonemes for each line of text."""
    from phonoprime.progress import note
    from phonoprime.text.files import decode_lines, read_lines
    from phonoprime.text.g2p import load_g2p, note_fallback
    from phonoprime.text.languages import get_language
    from phonoprime.text.normalize import normalize

    spoken = get_language(language)
    converter = load_g2p(spoken, tool, lexicon)
    note_fallback(converter, spoken, tool)
    if file is None or str(file) == "-":
        name, lines = "<stdin>", decode_lines(sys.stdin.buffer, "<stdin>")
    else:
        name, lines = str(file), read_lines(file)
    readings = converter.convert([normalize(line, spoken) for _, line in lines])
    sys.stdout.buffer.writelines(f"{reading.phonemes}\n".encode() for reading in readings)
    sys.stdout.flush()
    flawed = [(number, read) for number, read in enumerate(readings, 1) if read.unreadable]
    for number, reading in flawed[:MAX_WARNINGS]:
        note(f"{name}:{number}: {converter.name} cannot read {reading.unreadable[:40]!r}; left out")
    if len(flawed) > MAX_WARNINGS:
        note(f"{len(flawed) - MAX_WARNINGS:,} more lines hold characters that it cannot read")
