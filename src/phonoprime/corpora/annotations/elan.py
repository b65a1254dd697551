"""ELAN's .eaf files."""

import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from phonoprime.corpora.annotations.document import Document, Interval, Tier
from phonoprime.errors import PhonoprimeError
from phonoprime.text.files import read_lines

_ID = re.compile(r'\bANNOTATION_ID="([^"]*)"')
MAX_TIER_DEPTH = 20

Span = tuple[float | None, float | None]


def read_elan(path: Path) -> Document:
    lines = list(read_lines(path))
    try:
        root = ElementTree.fromstring("\n".join(line for _, line in lines))
        spans = _spans(root)
    except (ElementTree.ParseError, ValueError) as error:
        raise PhonoprimeError(f"{path} is damaged ({error}). Save it again from ELAN.") from error
    line_of = {name: number for number, line in lines for name in _ID.findall(line)}
    tiers = [_tier(tier, spans, line_of) for tier in root.iter("TIER")]
    return Document(tiers, _media(root))


def _spans(root: Element) -> dict[str | None, Span]:
    """Each annotation's times: its own, or those of the annotation that it refers to."""
    # The recording may have been shifted against the annotations.
    shift = int(next((media.get("TIME_ORIGIN", 0) for media in _descriptors(root)), 0))
    times = {
        slot.get("TIME_SLOT_ID"): (int(value) + shift) / 1000
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    spans = {
        a.get("ANNOTATION_ID"): (
            times.get(a.get("TIME_SLOT_REF1")),
            times.get(a.get("TIME_SLOT_REF2")),
        )
        for a in root.iter("ALIGNABLE_ANNOTATION")
    }
    parents = {a.get("ANNOTATION_ID"): a.get("ANNOTATION_REF") for a in root.iter("REF_ANNOTATION")}
    for _ in range(MAX_TIER_DEPTH):
        spans |= {child: spans[parent] for child, parent in parents.items() if parent in spans}
    return spans


def _tier(tier: Element, spans: dict[str | None, Span], line_of: dict[str, int]) -> Tier:
    # The words that subdivide one annotation share its span, and are put together again.
    pieces: dict[Span | str, list[Interval]] = {}
    for annotation in tier.iterfind("ANNOTATION/*"):
        name = annotation.get("ANNOTATION_ID", "")
        span = spans.get(name, (None, None))
        if text := annotation.findtext("ANNOTATION_VALUE", "").strip():
            piece = Interval(*span, text, line_of.get(name, 1))
            pieces.setdefault(name if None in span else span, []).append(piece)
    intervals = [
        Interval(group[0].start, group[0].end, " ".join(p.text for p in group), group[0].line)
        for group in pieces.values()
    ]
    dependent = bool(tier.get("PARENT_REF"))
    return Tier(tier.get("TIER_ID", ""), intervals, tier.get("PARTICIPANT", ""), dependent)


def _descriptors(root: Element) -> list[Element]:
    """Sound files before videos."""
    return sorted(
        root.iter("MEDIA_DESCRIPTOR"), key=lambda m: "audio" not in m.get("MIME_TYPE", "")
    )


def _media(root: Element) -> list[str]:
    links = (
        m.get(kind) for m in _descriptors(root) for kind in ("RELATIVE_MEDIA_URL", "MEDIA_URL")
    )
    return [re.sub("^file:(//)?", "", unquote(link).replace("\\", "/")) for link in links if link]
