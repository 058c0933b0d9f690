"""The wheel holds the code and the book, and works away from the checkout."""

import zipfile

from hatchling.builders.wheel import WheelBuilder
from projects import ROOT, run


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
