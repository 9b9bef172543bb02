"""The Turkish alphabet and its case rules."""


def lower(text: str) -> str:
    """`I` becomes `ı` and `İ` becomes `i`, also when its dot is a combining mark."""
    return text.replace("I\u0307", "i").replace("İ", "i").replace("I", "ı").lower()
