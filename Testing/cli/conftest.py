import pytest
from click.testing import CliRunner

from CardiacMotionLib.cli import main
from CardiacMotionLib.cli.examples import write_phantom
from CardiacMotionLib.phantom import echo_phantom, tagged_phantom


@pytest.fixture(scope="session")
def run():
    """Runs the command line in this process. A traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def refused(run):
    """Runs a command that must end with status 2 and one message, which it returns."""

    def message(*arguments):
        result = run(*arguments)
        assert (result.exit_code, result.stdout) == (2, ""), result.output
        assert result.stderr.startswith("Error: ")
        assert result.stderr.count("Error: ") == 1
        return result.stderr

    return message


@pytest.fixture(scope="session")
def small_phantoms():
    return {
        "echo": echo_phantom(size=(80, 100, 1), frames=7, beats=None),
        "tagged": tagged_phantom(pixel_mm=1.75, slice_mm=12, tag_mm=9, frames=5, beats=None, long_axis=1),
    }


@pytest.fixture(scope="session")
def examples(small_phantoms, tmp_path_factory):
    """A folder with the small phantoms' files, named as the demo's. Its own name tells a patient's."""
    folder = tmp_path_factory.mktemp("scans") / "Jane Müller"
    folder.mkdir()
    for name, phantom in small_phantoms.items():
        write_phantom(folder, name, phantom)
    return folder
