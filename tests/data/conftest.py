import gzip

import pytest

import fewgenes as fg


@pytest.fixture
def write(tmp_path):
    """Write text to a file of that name, byte for byte, and gzipped if the name says so."""

    def write(name, text):
        content = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    """`fg.read`, given the files' contents."""

    def read(matrix, labels=None, annotation=None, **options):
        return fg.read(
            write("matrix.txt", matrix),
            write("labels.txt", labels) if isinstance(labels, str) else labels,
            annotation=annotation and write("annotation.txt", annotation),
            **options,
        )

    return read
