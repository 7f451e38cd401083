import signal
import subprocess
import sys
from pathlib import Path

import pytest


def pytest_configure():
    # A background job inherits an ignored Ctrl-C, and the tests that stop a scan need to send one.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets beside the checkout; tests that need it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no folder of public data beside the checkout")
    return folder


@pytest.fixture
def cli(tmp_path, capsys, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    from fewgenes.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return subprocess.CompletedProcess([sys.executable, *arguments], stop.value.code, out, err)

    return run
