"""The readers of timed transcripts, and damaged copies of these and of the other files that users write."""

import math
import random
from contextlib import suppress

import pytest

from stemnet.local.subtitles import read_cues
from stemnet.utils.errors import StemnetError

SRT = """1
00:00:00,500 --> 00:00:01,250 X1:40 X2:600
{\\an8}<i>Yıl</i>
1923

2
00:00:01,500 --> 00:00:02,000

3
00:00:02.000 --> 00:00:03.000
<font color="red">Ali &amp; Can</font> <noise>
"""
TEXTGRID = '''File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 3
tiers? <exists>
size = 3
item []:
    item [1]:
        class = "IntervalTier"
        name = "Ali"
        xmin = 0
        xmax = 3
        intervals: size = 2
        intervals [1]:
            xmin = 0
            xmax = 1.5
            text = "Dedi ki! ""5
kere"""
        intervals [2]:
            xmin = 1.5
            xmax = 3
            text = ""
    item [2]:
        class = "TextTier"
        name = "bell"
        xmin = 0
        xmax = 3
        points: size = 1
        points [1]:
            number = 0.9
            mark = "ding"
    item [3]:
        class = "IntervalTier"
        name = "Su"
        xmin = 0
        xmax = 3
        intervals: size = 1
        intervals [1]:
            xmin = 1.5
            xmax = 3
            text = "Hayır"
'''
SHORT_TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0 3 <exists> 2 ! 2 tiers
"IntervalTier" "söz" 0 3 1 0 3 "Hayır"
"IntervalTier" "English" 0 3 1 0 3 "No"
"""
STM = """;; LABEL "f0" "Baseline" ""
news 1 Ali 0 1.5 <o,f0,male> İyi akşamlar
news 1 gap 1.5 2 <o,,unknown> ignore_time_segment_in_scoring
news 1 Su 2 3 <noise> Hayır
"""
TRS = """<?xml version="1.0" encoding="ISO-8859-9"?>
<!DOCTYPE Trans SYSTEM "trans-14.dtd">
<Trans><Speakers>
<Speaker id="spk1" name="Işıl" type="female" scope="global"/><Speaker id="spk2" name="guest" scope="local"/>
</Speakers><Episode><Section type="report" startTime="0" endTime="3">
<Turn speaker="spk1" startTime="0" endTime="2" channel="studio">
<Sync time="0"/>İyi <Event desc="cough"/> akşamlar<Comment desc="fast"/>
<Sync time="1"/><Background time="1" type="music" level="low"/>Haberler
</Turn>
<Turn speaker="spk2" startTime="2" endTime="2.5"><Sync time="2"/>Evet</Turn>
<Turn speaker="spk1 spk2" startTime="2.5" endTime="3"><Sync time="2.5"/><Who nb="1"/>Ama <Who nb="2"/>Yok</Turn>
</Section></Episode></Trans>
"""


@pytest.fixture
def cues(tmp_path):
    def read(name, text, encoding="utf-8", tiers=()):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_cues(tmp_path / name, tiers)

    return read


def plain(cues):
    return [(cue.start, cue.end, cue.speaker, " ".join(cue.text.split())) for cue in cues]


@pytest.mark.parametrize("text", [SRT, SRT.replace("\n", "\r\r\n"), SRT.replace("\n\n", "\n"), f"\ufeff\n{SRT}"])
def test_srt_loses_its_styling_and_keeps_a_number_that_is_text(cues, text):
    assert plain(cues("a.srt", text)) == [(0.5, 1.25, "", "Yıl 1923"), (2, 3, "", "Ali & Can <noise>")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_tiers_of_a_textgrid_are_speakers(cues, encoding):
    assert plain(cues("a.TextGrid", TEXTGRID, encoding)) == [
        (0, 1.5, "Ali", 'Dedi ki! "5 kere"'),
        (1.5, 3, "Su", "Hayır"),
    ]


def test_a_translation_tier_is_not_taken_for_a_speaker(cues):
    with pytest.raises(StemnetError, match=r"söz, English.*corpus.tiers"):
        cues("a.TextGrid", SHORT_TEXTGRID)
    assert plain(cues("a.TextGrid", SHORT_TEXTGRID, tiers=["söz"])) == [(0, 3, "", "Hayır")]


def test_a_textgrid_that_is_cut_off_is_refused(cues):
    with pytest.raises(StemnetError, match="cut off"):
        cues("a.TextGrid", TEXTGRID[:-30])


def test_stm_keeps_speaker_gender_condition_and_channel(cues):
    first, gap, last = cues("a.stm", STM)
    assert plain([first, last]) == [(0, 1.5, "Ali", "İyi akşamlar"), (2, 3, "Su", "<noise> Hayır")]
    assert (first.labels, first.channel) == ({"gender": "m", "condition": "f0"}, None)
    assert gap.unusable and not last.unusable
    assert [cue.channel for cue in cues("a.stm", "call B Su 0 1 Alo\ncall A Ali 0 1 Efendim")] == [1, 0]


def test_trs_keeps_speaker_gender_condition_and_channel(cues):
    *usable, overlap = cues("a.trs", TRS, "iso-8859-9")
    assert plain(usable) == [
        (0, 1, "Işıl", "İyi <noise> akşamlar"),
        (1, 2, "Işıl", "Haberler"),
        (2, 2.5, "a-guest", "Evet"),
    ]
    assert [cue.labels["condition"] for cue in usable] == ["clean", "music", "music"]
    assert (usable[0].labels["gender"], usable[0].labels["channel"]) == ("f", "studio")
    assert overlap.unusable


SAMPLES = {
    "a.srt": SRT,
    "a.TextGrid": TEXTGRID,
    "a.stm": STM,
    "a.trs": TRS,
    "m.csv": 'id,audio,text,speaker,start,end,room\n1,a.wav,"Bir, iki",Ali,0,1,x\n2,a.wav,Üç,Su,1,2,y\n'
    "3,a.wav,Dört,Su,2,3,x\n4,a.wav,Beş,Can,0.5,2,y\n",
    "m.tsv": "path\tsentence\toffset\tduration\n" + "".join(f'a.wav\t"Bir" iki\t{n / 2}\t1\n' for n in range(4)),
    "m.jsonl": "".join(f'{{"audio": "a.wav", "text": "\\u015fu", "offset": {n / 2}, "id": {n}}}\n' for n in range(4)),
    "segments": "a r 0 1\nb r 1 2 0\nc r 2 -1\nd r 0.5 3\n",
    "utt2spk": "a x\nb y\nc x\nd z\n",
    "channels": "a 0\n",
    "text": "a Bir\nb iki\nc üç\nd dört\n",
}
SPLINTERS = [
    *"\"'\n\t\r ,;|<>{}[]-.:\\/&!\0\v\x85\u2028²٣",
    "nan",
    "inf",
    "1e99",
    "-1",
    "9" * 5000,
    "\\ud800",
    "\\u0000",
]


def damaged(text, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5, 40])
        text = text[:start] + rng.choice(["", text[start:end] * 2, *rng.sample(SPLINTERS, 3)]) + text[end:]
    return text.encode() if rng.random() < 0.9 else text.encode()[: rng.randrange(len(text) + 1)]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gives_sound_utterances_or_a_clear_error(tmp_path, wav, files, pooled, name):
    root, rng, results = wav(tmp_path / "d/a.wav", 3).parent, random.Random(name), 0
    if "." in name:
        for other in "bc" if name.startswith("a.") else "":
            files(wav(root / f"{other}.wav").parent, {f"{other}.txt": "x"})
    else:
        files(root, {"wav.scp": "r a.wav", "segments": SAMPLES["segments"], "text": SAMPLES["text"]})
    for _ in range(60):
        (root / name).write_bytes(damaged(SAMPLES[name], rng))
        with suppress(StemnetError):
            for u in pooled("folder" if "." in name else "kaldi_data", root, skip_bad=True).values():
                assert u.text and math.isfinite(u.duration) and 0 < u.duration <= 3
                assert [u.id, u.speaker] == f"{u.id} {u.speaker}".split()
            results += 1
    assert results
