"""How many of twenty names that a Turkish model misses it recognises after `stemnet adapt --words`.

    python benchmarks/transcribe_names.py MODEL WORK/data/test

espeak-ng says each candidate in a sentence, in two of the demo's test voices. The first twenty whose spoken form the
model misses are listed, with no text. The data folder shows what the
list costs other speech.
"""

import argparse
import tempfile
import time
from itertools import cycle
from pathlib import Path

from long_recordings import RATE
from transcribe_voices import transcribe
from transcribe_wer import Clip, by_utterance, read_speakers

from stemnet import Recognizer
from stemnet.audio.read import read_audio
from stemnet.decode.score import score
from stemnet.local.demo import VOICES, Sentence, Session, record
from stemnet.recognizer.adapt import adapt
from stemnet.text.letters import lower
from stemnet.utils.atomic import write_lines

WANTED = 20
# Districts, ancient sites and foreign cities, as Turkish spells them.
CANDIDATES = """
Pötürge Çemişgezek Şebinkarahisar Doğanşehir Gerze Hozat İkizdere Kofçaz Lapseki Mazgirt Nizip Ovacık Pülümür Refahiye
Sürmene Şavşat Tirebolu Uzundere Vezirköprü Yığılca Zara Arapgir Beytüşşebap Çukurca Digor Eleşkirt Fındıklı Göynücek
Hemşin İspir Kiğı Lalapaşa Mucur Narman Orhaneli Posof Reşadiye Sivrice Şemdinli Tomarza Ulukışla Varto Yayladere
Sagalassos Afrodisyas Zeugma Termessos Hattuşa Laodikya Arikanda Knidos Stratonikeia Aizanoi Kibira Patara Priene
Reykjavik Ljubljana Antananarivo Ulanbator Katmandu Montevideo Bratislava Kinşasa Maputo Tegusigalpa Vagadugu Nuakşot
Paramaribo Timbuktu Aşkabat Duşanbe Hocend Çimkent Karaganda Mahaçkale Vladikavkaz Nalçik Çeboksarı Yekaterinburg
Novosibirsk Krasnoyarsk Habarovsk Murmansk Arhangelsk Zaporijya Çernihiv Jitomir Ujgorod Timişoara Köstence Şumnu
Kırcaali Gümülcine İskeçe Kalkandelen Prizren Podgoritsa Dubrovnik Debrecen Şçeçin Gdansk Klaypeda Tampere Göteborg
Trondheym Eyndhoven Mönşengladbah Düsseldorf Saarbrüken Grönobl Monpelye Valyadolid Kalyari Tlemsen Nuadibu Bujumbura
Lilongve Vindhuk Gaborone Mogadişu Hargeysa Hudeyde Bedahşan Mezarışerif Ravalpindi Çittagong Tiruvanantapuram Cayapura
Yogyakarta Şıcyacuang Fukuşima Guadalahara Koçabamba Barkisimeto Florianopolis Saskaçevan Çattanuga Vollongong Vangarey
""".split()  # noqa: SIM905
SENTENCES = [
    "bakan yarın {} ziyaretine başlayacak",
    "toplantıda {} için yeni bir proje açıklandı",
    "{} geçen yıl çok sayıda turist çekti",
    "gazeteciler dün akşam {} yakınlarında bekledi",
    "bu konuda en iyi örnek {} olarak görülüyor",
]


def speak(folder: Path) -> list[list[Clip]]:
    """A recording for each voice. A clip's id is its name."""
    said = {name: sentence.format(lower(name)) for name, sentence in zip(CANDIDATES, cycle(SENTENCES))}
    recordings = []
    for number, voice in enumerate(VOICES["test"].split()[:2]):
        files = {folder / f"{name}.wav": Sentence(name, said[name]) for name in CANDIDATES[number::2]}
        record(Session(voice, files, (10, 25)))
        recordings.append(
            [Clip(own.written, own.spoken.split(), read_audio(file, RATE)) for file, own in files.items()]
        )
    return recordings


def hear(recognizer: Recognizer, recordings: list[list[Clip]]) -> dict[str, list[str]]:
    pairs = zip(recordings, transcribe(recognizer, recordings, False), strict=True)
    return {key: own for clips, words in pairs for key, own in by_utterance(clips, [w.text for w in words]).items()}


def main(model: Path, data: Path) -> None:
    others = list(read_speakers(data, 4, 90).values())
    references = {clip.id: clip.words for clips in others for clip in clips}
    with tempfile.TemporaryDirectory() as folder:
        recordings, listed, adapted = speak(Path(folder)), Path(folder, "names.txt"), Path(folder, "model")
        with Recognizer.load(model) as recognizer:
            before, others_before = hear(recognizer, recordings), hear(recognizer, others)
        missed = [name for name in CANDIDATES if lower(name) not in before[name]]
        write_lines(listed, names := missed[:WANTED])
        start = time.perf_counter()
        adapt(model, adapted, texts=[], words=listed, weight=0)
        print(f"{len(missed)} of {len(CANDIDATES)} names were missed; adapt took {time.perf_counter() - start:.0f} s")
        with Recognizer.load(adapted) as recognizer:
            after, others_after = hear(recognizer, recordings), hear(recognizer, others)
    for name in names:
        print(f"{name}: {' '.join(before[name])} -> {' '.join(after[name])}")
    print(f"{sum(lower(name) in after[name] for name in names)} of {len(names)} are recognised after adapt")
    rates = [score(references, heard).wer for heard in (others_before, others_after)]
    print(f"WER of other speech: {rates[0]:.2f} before, {rates[1]:.2f} after")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("data", type=Path)
    main(**vars(parser.parse_args()))
