"""Finding the system's fonts for characters that the bundled ones lack."""

import re
import unicodedata
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font

BUNDLED = Path(matplotlib.get_data_path(), "fonts", "ttf")
_BUNDLED_FILES = {"DejaVu Sans": "DejaVuSans.ttf", "STIXGeneral": "STIXGeneral.ttf"}


class MissingCharactersWarning(UserWarning):
    """No font on this computer can draw some of a report's text."""


@dataclass(frozen=True)
class Coverage:
    """The fonts that some text needs, and the characters that none has."""

    system: dict[str, str]  # the file of each family
    missing: tuple[str, ...]

    @property
    def families(self) -> list[str]:
        return [*_BUNDLED_FILES, *self.system]

    def spell_out(self, text: str) -> str:
        """Return `text` with a code point where a box would be drawn."""
        return text.translate({ord(sign): f"[U+{ord(sign):04X}]" for sign in self.missing})


def cover(text: str, where: str) -> Coverage:
    """Return fonts for `text`, and warn of any character that none has."""
    wanted = {sign for sign in set(text) if _needs_glyph(sign)}
    for name in _BUNDLED_FILES.values():
        wanted -= _drawn(str(BUNDLED / name), 0, wanted)
    system = {}
    for family, path, index in _by_preference(text) if wanted else ():
        if wanted and family not in system and (found := _drawn(path, index, wanted)):
            system[family] = path
            wanted -= found
    missing = tuple(sorted(wanted))
    if missing:
        listed = ", ".join(f"{sign} (U+{ord(sign):04X})" for sign in missing[:20])
        more = f" and {len(missing) - 20} more" if len(missing) > 20 else ""
        warnings.warn(
            f"No font on this computer has {listed}{more}, so code points stand in for them in "
            f"{where}. Install a font that has them (Noto has most), then render the report again.",
            MissingCharactersWarning,
            stacklevel=2,
        )
    return Coverage(system, missing)


def _needs_glyph(sign: str) -> bool:
    invisible = unicodedata.category(sign) == "Cf" or "\ufe00" <= sign <= "\ufe0f"
    return not (sign.isascii() or sign.isspace() or invisible)


def _drawn(path: str, index: int, signs: set[str]) -> set[str]:
    if not signs:
        return set()
    try:
        font = FT2Font(path, face_index=index)
    except (OSError, RuntimeError):  # A font of bitmaps, or a damaged one.
        return set()
    return {sign for sign in signs if font.get_char_index(ord(sign))}


def _by_preference(text: str) -> list[tuple[str, str, int]]:
    """Chinese, Japanese and Korean share characters but draw them differently."""
    scripts = {"JP|Hiragino|Yu Gothic": "[\u3041-\u30fa]", "KR|Malgun": "[\uac00-\ud7a3]"}
    region = next((name for name, signs in scripts.items() if re.search(signs, text)), "SC|YaHei")
    return sorted(_installed(), key=lambda font: (not re.search(region, font[0]), font[0]))


@cache
def _installed() -> list[tuple[str, str, int]]:
    """Return the family, file and index of each upright system font, regular weights first."""
    import typst

    fonts = typst.Fonts(include_embedded_fonts=False).fonts()
    return [
        (font.family, font.path, font.index)
        for font in sorted(fonts, key=lambda font: abs(font.weight - 400))
        # A "last resort" font has every character, as a box.
        if font.path and font.style == "normal" and not re.search(r"^\.|Last ?Resort", font.family)
    ]
