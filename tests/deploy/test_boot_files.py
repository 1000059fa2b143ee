from tests.support.scratch_pi import CMDLINE, CONFIG
from tolman_deploy.target.system import free_uart


def test_the_uart_is_freed_once_and_the_originals_are_kept(tmp_path, capsys):
    (tmp_path / "cmdline.txt").write_text(CMDLINE)
    (tmp_path / "config.txt").write_text(CONFIG)
    for _ in range(2):
        free_uart(tmp_path)
    assert capsys.readouterr().out.count("Reboot") == 1
    assert (tmp_path / "cmdline.txt").read_text() == CMDLINE.replace("console=serial0,115200 ", "")
    added = (tmp_path / "config.txt").read_text().removeprefix(CONFIG)
    assert "[all]\nenable_uart=1\n" in added  # not under the [cm4] that the file ended in
    assert added.count("enable_uart") == 1 and added.endswith("[all]\n")
    assert (tmp_path / "cmdline.before-tolman").read_text() == CMDLINE
    assert (tmp_path / "config.before-tolman").read_text() == CONFIG


def test_another_kind_of_computer_is_left_alone(tmp_path, capsys):
    free_uart(tmp_path)
    assert "left as it is" in capsys.readouterr().out and not list(tmp_path.iterdir())
