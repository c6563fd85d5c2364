"""A document as a PDF. Typst gets it as JSON data, so nothing in it is ever read as markup."""

from collections.abc import Mapping
from importlib.resources import files

import msgspec
import typst

from bayescheck.reports import fonts
from bayescheck.reports.document import Document


def render(document: Document, drawings: Mapping[str, bytes]) -> bytes:
    """Return the PDF. `drawings` holds each figure's SVG, by name."""
    described = msgspec.json.encode(document).decode()
    coverage = fonts.cover(described, "the PDF")
    inputs = {
        "document": coverage.spell_out(described),
        "families": msgspec.json.encode(coverage.families).decode(),
        **{f"figure {name}": svg.decode() for name, svg in drawings.items()},
    }
    template = (files(__package__) / "pdf.typ").read_bytes()
    book = typst.Fonts(include_system_fonts=bool(coverage.system), font_paths=[fonts.BUNDLED])
    return typst.compile(template, format="pdf", font_paths=book, sys_inputs=inputs)
