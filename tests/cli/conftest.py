import sys

import pytest

from widelimit.cli import main


@pytest.fixture
def widelimit(monkeypatch, capsys, tmp_path):
    """Run the command in an empty folder, and return its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["widelimit", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run
