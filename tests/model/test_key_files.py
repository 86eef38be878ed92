"""A key file gives its key, or is refused."""

import errno
from pathlib import Path

import pytest

from fairviz import InputError
from fairviz.model.keys import keep_key, key_file, key_in, new_key, read_key


def test_a_key_that_was_cut_or_altered_anywhere_is_refused(tmp_path):
    keep_key(path := tmp_path / "secret.key")
    whole = path.read_bytes()
    for place in range(1, len(whole)):
        altered = whole[:place] + (b"0" if whole[place] != ord("0") else b"1") + whole[place + 1 :]
        for damaged in (whole[:place], altered):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"secret\.key was cut short or altered"):
                keep_key(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_key_survives_an_editor(tmp_path, encoding):
    text = key_file(key := new_key()).decode() + "\r\n"
    (tmp_path / "k").write_bytes(text.encode(encoding))
    assert read_key(tmp_path / "k") == key_in(text) == key
    with pytest.raises(InputError, match="cut short"):
        key_in(f"key: {text}".encode(encoding)[:41])


@pytest.mark.parametrize("key", [b"my own secret", b"1234", b"ab" * 16, b"ab" * 32, b"ab" * 64])
def test_a_key_of_ones_own_or_of_an_earlier_fairviz_is_used_as_it_is(tmp_path, key):
    (tmp_path / "k").write_bytes(key + b"\n")
    assert read_key(tmp_path / "k") == keep_key(tmp_path / "copy", key) == key


def test_a_key_that_could_not_be_written_whole_leaves_no_file(tmp_path, monkeypatch):
    def half(path, content):
        path.write_text(content[:9].decode())
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half)
        with pytest.raises(OSError, match="No space"):
            keep_key(tmp_path / "k")
    assert keep_key(tmp_path / "k", b"whole") == b"whole"
    assert [path.name for path in tmp_path.iterdir()] == ["k"]
