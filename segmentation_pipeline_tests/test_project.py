import re
import subprocess
import sys
import zipfile
from pathlib import Path

from pydantic import BaseModel

from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.dictionary import data_dictionary

ROOT = Path(__file__).parents[1]


def test_the_table_reference_is_up_to_date():
    assert (ROOT / "docs" / "tables.md").read_text() == data_dictionary(), "run `make docs`"


def keys(section, prefix=""):
    for name, value in section:
        yield from (
            keys(value, f"{prefix}{name}.") if isinstance(value, BaseModel) else [prefix + name]
        )


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text()
    assert [key for key in keys(Settings()) if f"`{key}`" not in page] == []


def test_the_docs_link_only_to_files_that_exist():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [p.parent / to for p in pages for to in re.findall(r"\]\(([^):#]+)[)#]", p.read_text())]
    assert links and [link for link in links if not link.exists()] == []


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    build = [
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target",
        "wheel",
        "--directory",
        tmp_path,
    ]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    files = (file for file in ROOT.glob("segmentation_pipeline/**/*.*") if file.is_file())
    expected = {
        file.relative_to(ROOT).as_posix() for file in files if "__pycache__" not in file.parts
    }
    assert expected <= set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())


def sources(package):
    return {file: file.read_text() for file in (ROOT / package).rglob("*.py")}


def test_nothing_private_is_imported_and_tests_need_no_benchmark():
    private = r"(?m)^\s*(from|import) \w*(dagster|celery)\w*(\.\w+)*(\._| import _)"
    assert [
        f.name for f, text in sources("segmentation_pipeline").items() if re.search(private, text)
    ] == []
    tests = sources("segmentation_pipeline_tests")
    assert [f.name for f, text in tests.items() if re.search("(?m)^from benchmarks", text)] == []


def test_one_name_means_one_class():
    names = re.findall(r"(?m)^class (\w+)", "\n".join(sources("segmentation_pipeline").values()))
    assert [name for name in set(names) if names.count(name) > 1] == []
