"""The wheel holds the code and the book, and works away from the checkout."""

import shutil
import zipfile

from hatchling.builders.wheel import WheelBuilder
from projects import ROOT, run

from graphveil.version import PACKAGE


def test_init_copies_the_book_out_of_the_wheel(tmp_path):
    with zipfile.ZipFile(next(WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"]))) as wheel:
        wheel.extractall(site := tmp_path / "site")
    assert (site / "graphveil/release/report.html").exists()
    (site / "graphveil/template/params/marker").write_text("from the wheel")
    run(tmp_path, "python", "-m", "graphveil", "init", "mine", PYTHONPATH=str(site))

    assert (tmp_path / "mine/params/marker").exists()
    wanted = [*ROOT.glob("_*.yml"), *ROOT.glob("params/*/*.yml"), *ROOT.glob("book/*.*"), *ROOT.glob("book/[!.]*/*.*")]
    for file in wanted:
        assert (tmp_path / "mine" / file.relative_to(ROOT)).read_bytes() == file.read_bytes()
    assert "never overwritten" in run(tmp_path, "python", "-m", "graphveil", "init", "mine", succeeds=False)


def test_the_kernels_run_where_no_cache_can_be_written(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "graphveil", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (tmp_path / "graphveil/hiding/__pycache__", tmp_path / "home"):
        blocked.touch()  # A file in a folder's place stops even the superuser.
    script = "import graphveil as gv; g = gv.Graph([[0, 1], [2, 3]], [[0]] * 4, [0, 0, 1, 1])\n"
    script += "print(gv.__file__, gv.fcom_dice(g, [0, 1], n_edits=1))"
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home/cache"))
    printed = run(tmp_path, "python", "-c", script, **nowhere)
    assert str(tmp_path) in printed
    assert "added=1" in printed
    assert [file.name for file in PACKAGE.rglob("*.py") if "cache=True" in file.read_text()] == ["compiled.py"]
