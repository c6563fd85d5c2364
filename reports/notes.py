"""The user's own discussion, from Markdown with maths. HTML in it stays text."""

import re
from collections.abc import Callable, Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

from bayescheck.reports import maths
from bayescheck.reports.document import (
    Block,
    Callout,
    Code,
    Formula,
    Heading,
    Inline,
    Items,
    Paragraph,
    Style,
    Table,
    display,
    say,
    words,
)
from bayescheck.reports.phrases import printable

_BRACKETED = re.compile(r"\\\[(.+?)\\\]", re.DOTALL)
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "struck"}


def read(markdown: str, expand: Callable[[str], str]) -> list[Block]:
    """Return the blocks of `markdown`. `expand` is given each formula in turn, for its macros."""
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(texmath_plugin, delimiters="brackets")
    parser.use(dollarmath_plugin, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("escape", "bracketed", _bracketed)
    parser.block.ruler.before("paragraph", "opens", _opens_display, {"alt": ["paragraph"]})
    tree = SyntaxTreeNode(parser.parse(markdown))
    for node in tree.walk(include_self=False):
        if node.token and (re.match("(ams)?math", node.type) or node.info.strip() == "math"):
            node.token.content = expand(node.content)
    return _blocks(tree)


def _bracketed(state: StateInline, silent: bool) -> bool:
    """Read displayed maths in square brackets within a paragraph, which no plugin does."""
    match = _BRACKETED.match(state.src, state.pos, state.posMax)
    if match:
        if not silent:
            state.push("math_inline_double", "math", 0).content = match[1]
        state.pos = match.end()
    return bool(match)


def _opens_display(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """End a paragraph where maths opens, or its lines that begin with + or - would be a list."""
    if not silent or state.getLines(line, line + 1, 0, False).strip() not in ("$$", "\\["):
        return False
    return state.getLines(state.line, line, 0, False).count("$$") % 2 == 0


def _blocks(parent: SyntaxTreeNode) -> list[Block]:
    return [block for node in parent.children for block in _block(node)]


def _block(node: SyntaxTreeNode) -> Iterator[Block]:
    match node.type:
        case "heading":
            yield Heading(_inline(node), min(int(node.tag[1]) + 1, 4))
        case "paragraph":
            yield from _paragraph(node.children[0])
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
            yield Items([_blocks(item) for item in node.children], start)
        case "blockquote":
            yield Callout(_blocks(node))
        case "table":
            header, *rows = (row.children for part in node.children for row in part.children)
            right = ["right" in str(cell.attrs.get("style")) for cell in header]
            body = [[_inline(cell) for cell in row] for row in rows]
            yield Table([_inline(cell) for cell in header], body, right)
        case "hr":
            yield say("* * *", aside=True)
        case "fence" | "code_block" if node.info.strip() != "math":
            yield Code(printable(node.content.rstrip("\n")))
        case _ if node.content.strip():
            numbered = node.type in ("math_block_label", "math_block_eqno")
            yield display(node.content, node.info if numbered else "")


def _paragraph(node: SyntaxTreeNode) -> Iterator[Block]:
    """Displayed maths and hard line breaks each end a paragraph."""
    content: list[Inline] = []
    for child in node.children:
        if child.type not in ("math_inline_double", "hardbreak"):
            content += _inline(child)
            continue
        if content:
            yield Paragraph(content)
        content = []
        if child.content.strip():
            yield display(child.content)
    if content:
        yield Paragraph(content)


def _inline(node: SyntaxTreeNode, *styles: Style) -> list[Inline]:
    if node.type.startswith("math"):
        return [Formula(maths.parse(node.content))]
    if node.type == "text":
        return words(node.content, *styles)
    if node.type == "code_inline":
        return words(node.content, *styles, "code")
    if node.type.endswith("break"):
        return words(" ")
    if node.type in _STYLES:
        styles = tuple({*styles, _STYLES[node.type]})
    content = [part for child in node.children for part in _inline(child, *sorted(styles))]
    # The report is one offline file, so an address is printed and never followed.
    address = node.attrs.get("href") or node.attrs.get("src")
    if address and node.markup != "autolink":
        content += words(f" ({'image: ' if node.type == 'image' else ''}{address})")
    return content
