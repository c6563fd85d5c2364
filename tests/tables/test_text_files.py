import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayescheck.problems import text
from bayescheck.problems.errors import InputError

BODY = "\n0.5,1\n1.5,2\n2.5,4\n"


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("α,β", "utf-8"),
        ("température,durée", "utf-8-sig"),
        ("时间,温度", "utf-16"),
        ("x,t", "utf-32"),
        ("Größe,Höhe", "cp1252"),
        ("身高,体重", "gbk"),
        ("時間,溫度", "big5"),
        ("名前,身長,体重", "shift_jis"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(saved, header, encoding, newline):
    contents = (header + BODY).replace("\n", newline).encode(encoding)
    assert text.read_text(saved(contents)) == header + BODY


@given(st.text(st.characters(exclude_categories=["C"])))
def test_valid_utf8_is_always_read_as_utf8(written):
    assert text.decode(f"${written}$".encode(), "a.tex") == f"${written}$"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(b"", "empty"), (b" \r\n", "empty"), (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text")],
)
def test_empty_and_binary_files_are_refused(saved, contents, cause):
    with pytest.raises(InputError, match=cause):
        text.read_text(saved(contents))


def test_missing_files_folders_and_huge_files_are_refused(tmp_path, saved, monkeypatch):
    with pytest.raises(InputError, match="no such file"):
        text.read_text(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="folder"):
        text.read_text(tmp_path)
    monkeypatch.setattr(text, "MOST_BYTES", 5)
    with pytest.raises(InputError, match="past the limit"):
        text.read_text(saved("123456"))
