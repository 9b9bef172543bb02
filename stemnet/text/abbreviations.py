"""What abbreviations, units and signs stand for."""

import re
from collections.abc import Iterable


def _table(entries: str) -> dict[str, str]:
    """From `short=long words, other/spelling=long words`."""
    pairs = (entry.strip().split("=") for entry in entries.split(","))
    return {short: long for shorts, long in pairs for short in shorts.split("/")}


def any_of(spellings: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


CURRENCIES = _table("₺/TL/Tl/tl/TRY=lira, YTL=yeni lira, $/USD=dolar, €/EUR=avro, £/GBP=sterlin, ¥/JPY=yen")
SMALL_CHANGE = _table("lira=kuruş, dolar/avro=sent, sterlin=peni")
SHARES = _table("%=yüzde, ‰=binde")
SIGNS = {"&": "ve", "=": "eşittir", "×": "çarpı", "÷": "bölü", "±": "artı eksi", "§": "paragraf", "°": "derece"}

# Read so only after a number.
UNITS = CURRENCIES | _table(
    """mm=milimetre, cm=santimetre, m/mt=metre, km/Km/KM=kilometre, nm=nanometre,
    mm2/mm²=milimetrekare, cm2/cm²=santimetrekare, m2/m²/M2=metrekare, km2/km²=kilometrekare,
    cm3/cm³=santimetreküp, m3/m³/M3=metreküp, mg=miligram, g/gr=gram, kg/Kg/KG=kilogram, ml/mL=mililitre,
    cl=santilitre, l/L/lt=litre, ms=milisaniye, sn=saniye, dk/dak=dakika, sa=saat, °/°C/ºC/℃=derece,
    °F=fahrenhayt, V=volt, kV=kilovolt, W=vat, kW/KW/kw=kilovat, MW=megavat, GW=gigavat, kWh/kwh=kilovatsaat,
    MWh=megavatsaat, Hz=hertz, kHz=kilohertz, MHz=megahertz, GHz=gigahertz, dB=desibel, KB/kB=kilobayt,
    MB=megabayt, GB=gigabayt, TB=terabayt, kcal=kilokalori, kr/Kr=kuruş"""
)
UNITS |= {"km/h": "kilometre saat", "km/s": "kilometre saat", "km/sa": "kilometre saat", "m/s": "metre saniye"}

# No word is spelt like these, so they need no full stop and may have any case. The first kind never ends a sentence.
TITLES = _table(
    """dr=doktor, prof=profesör, doç=doçent, yrd=yardımcı, uzm=uzman, öğr=öğretim, ecz=eczacı, müh=mühendis,
    hz=hazreti, bşk=başkanı, gn=genel, müd=müdürü, bnb=binbaşı, yzb=yüzbaşı, tğm=teğmen, ütğm=üsteğmen, çvş=çavuş,
    bçvş=başçavuş, kd=kıdemli, korg=korgeneral, tümg=tümgeneral, tuğg=tuğgeneral, mr=mister, mrs=misis,
    bkz/bknz=bakınız, md=madde, mah/mh=mahallesi, cad=caddesi, blv=bulvarı, apt=apartmanı, ltd=limited, şti=şirketi,
    mö=milattan önce, vb=ve benzeri, vs=vesaire, vd=ve diğerleri, yy=yüzyıl"""
)
BARE = TITLES | _table(
    """tl=lira, ytl=yeni lira, usd=dolar, eur=avro, km=kilometre, cm=santimetre, kg=kilogram, mg=miligram,
    ml=mililitre, lt=litre, gr=gram, dk=dakika, kwh=kilovatsaat"""
)
# Abbreviations only in this case and with their full stop, since `av` and `sok` are words.
DOTTED = _table(
    """Av=avukat, Sn/sn=sayın, Op=operatör, Arş=araştırma, Gör=görevlisi, Org=orgeneral, Alb=albay, Sok/Sk=sokağı,
    Cd=caddesi, Bul=bulvarı, No/no=numara, Tel=telefon, Tic=ticaret, San=sanayi, Üniv=üniversitesi, Fak=fakültesi,
    Örn/örn=örneğin, İng=ingilizce, Çev/çev=çeviren, sf=sayfa, M.Ö=milattan önce, M.S=milattan sonra,
    İ.Ö=isadan önce, İ.S=isadan sonra, A.Ş=anonim şirketi, v.b=ve benzeri, v.s=vesaire"""
)
