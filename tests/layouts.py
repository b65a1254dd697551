"""Tiny corpora in the published layouts. The sentences are our own, and the audio is tones."""

import zlib

import numpy as np
import soundfile

from phonoprime.corpora.audio import stream_audio

SENTENCES = {
    "en": [
        f"The {who} {does} {where}."
        for where in ("at home", "by the sea", "in town")
        for does in ("sings", "waits")
        for who in ("cat", "baker", "child", "king")
    ],
    "zh": [
        f"{who}{when}去{where}。"
        for where in ("学校", "北京", "商店")
        for when in ("今天", "明天")
        for who in ("我们", "老师", "妈妈", "朋友")
    ],
    "tt": [
        f"{who} {when} {does}."
        for does in ("укый", "җырлый", "эшли")
        for when in ("бүген", "кичен")
        for who in ("Әни", "Бала", "Апа", "Кыз")
    ],
    "ur": [
        f"{who} {when} {where} گیا۔"
        for where in ("گھر", "بازار", "شہر")
        for when in ("آج", "کل")
        for who in ("لڑکا", "استاد", "دوست", "بھائی")
    ],
}
# Each sentence as its words, and each word as its surface and its pronunciation.
JAPANESE_WORDS = [
    [who, ("は", "ワ"), where, ("へ", "エ"), does]
    for does in (("行く", "イク"), ("帰る", "カエル"))
    for where in (("学校", "ガッコー"), ("東京", "トーキョー"), ("海", "ウミ"))
    for who in (("私", "ワタシ"), ("先生", "センセー"), ("猫", "ネコ"), ("母", "ハハ"))
]
SENTENCES["ja"] = ["".join(surface for surface, _ in words) + "。" for words in JAPANESE_WORDS]


def tone(key, seconds=2.0, rate=16_000):
    """A tone whose pitch depends on the key, so that different clips differ."""
    pitch = 200 + zlib.crc32(str(key).encode()) % 200_000 / 100
    return (0.3 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate)).astype("f4")


def read_audio(source):
    return np.concatenate([np.zeros(0, np.float32), *stream_audio(source)])


def write_clip(path, seconds=2.0, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tone(path.stem, seconds, rate), rate)
    return path


def write_lines(path, lines, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
    return path


def write_common_voice(folder, language="en", sizes=None):
    """`sizes` maps table names to clip counts; each table has its own speakers."""
    sentences = iter(enumerate(SENTENCES[language]))
    for table, size in (sizes or {"train": 8, "dev": 2, "test": 2}).items():
        rows = ["client_id\tpath\tsentence\tup_votes"]
        for number, sentence in (next(sentences) for _ in range(size)):
            clip = write_clip(folder / "clips" / f"clip{number}.wav")
            rows.append(f"{table}{number % 2}\t{clip.name}\t{sentence}\t2")
        write_lines(folder / f"{table}.tsv", rows)
    return folder


def write_aishell(folder):
    root, lines = folder / "data_aishell", []
    for number, split in enumerate(["train"] * 8 + ["dev"] * 2 + ["test"] * 2):
        speaker, sentence = f"S{number // 2:04d}", SENTENCES["zh"][number]
        clip = write_clip(root / "wav" / split / speaker / f"BAC009{speaker}W{number:04d}.wav")
        lines.append(f"{clip.stem} {sentence[:2]}  {sentence[2:-1]}")
    write_lines(root / "transcript" / "aishell_transcript_v0.8.txt", lines)
    return folder


def write_csj(folder):
    """Two utterances a talk: four core and one noncore talk to train on, and three test talks."""
    core = ["A01F0055", "A01F0067", "S01F0006", "S01M0005", "A01M0110", "A01M0056"]
    talks = [*(("core", talk) for talk in core), ("noncore", "S00M0112"), ("noncore", "A02F0001")]
    sentences = iter(JAPANESE_WORDS)
    for part, talk in talks:
        segments = [(start, start + 2, "L", next(sentences)) for start in (0.2, 3.0)]
        write_csj_talk(folder, part, talk, segments)
    return folder


def write_csj_talk(folder, part, talk, segments):
    """Each segment is its start, end, channel and words."""
    rows = []
    for number, (start, end, channel, words) in enumerate(segments, 1):
        place = f"{number:04d} {start:09.3f}-{end:09.3f} {channel}:-001-001"
        for surface, kana in words:
            rows.append("\t".join(["1", "1", talk, place, "", surface, "", "", "", surface, kana]))
    write_lines(folder / "MORPH" / "SDB" / part / f"{talk}.sdb", rows, "cp932")
    seconds = max(end for _, end, _, _ in segments) + 0.2
    for name in [f"{talk}-L", f"{talk}-R"] if talk.startswith("D") else [talk]:
        write_clip(folder / "WAV" / part / f"{name}.wav", seconds)
