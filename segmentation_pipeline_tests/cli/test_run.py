import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segmentation_pipeline import InputError, segment
from segmentation_pipeline.storage.schemas import TABLES
from segmentation_pipeline.synthetic.population import Design, generate_table
from segmentation_pipeline_tests.months import JANUARY, months
from segmentation_pipeline_tests.running import (
    differing,
    published_tables,
    segmentation,
    start,
    table,
)


def run(tmp_path, rows, *arguments, expect=0):
    rows.to_csv(file := tmp_path / f"crm_{JANUARY}.csv", index=False)
    return segmentation("run", file, "--out", tmp_path / "out", *arguments, expect=expect)


@pytest.fixture
def rows():
    return months()[JANUARY]


def test_every_table_has_its_schema_and_a_second_run_gives_equal_ones(rows, tmp_path):
    result = run(tmp_path, rows)
    assert "400 customers in 3 segments" in result.out
    assert "These segments are distinct" in result.out
    first = published_tables(tmp_path / "out")
    for name, declared in TABLES.items():
        schema = first[f"{name}/snapshot_date={JANUARY}/data.parquet"].schema
        assert declared.takes_input_columns or schema.equals(declared.schema)
    assigned = table(tmp_path / "out", "assignments")
    assert assigned.customer_id.tolist() == rows.customer_id.tolist()
    assert assigned.segment_id.value_counts().index.tolist() == [1, 2, 3]
    assert assigned.confidence.between(0, 1).all()
    assert (assigned.segment_id != assigned.runner_up_segment_id).all()
    run(tmp_path, rows)
    assert differing(first, published_tables(tmp_path / "out")) == []


def test_the_thread_count_changes_no_table(tmp_path):
    file = tmp_path / f"crm_{JANUARY}.parquet"
    generate_table(Design(separation=3), 40_000, seed=0)[0].to_parquet(file)
    variables = ("LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    one = start(
        "run", file, "--out", tmp_path / "one", env=os.environ | dict.fromkeys(variables, "1")
    )
    segmentation("run", file, "--out", tmp_path / "all")
    assert (one.communicate()[1], one.returncode) == ("", 0)
    assert differing(published_tables(tmp_path / "one"), published_tables(tmp_path / "all")) == []


def test_an_untidy_export_is_accounted_for_and_contact_details_are_stored_nowhere(rows, tmp_path):
    random = np.random.default_rng(0)
    rows = rows.assign(
        email=[f"someone{n}@private.example" for n in range(400)],
        segment_id=random.choice(["old a", "old b"], 400),
        snapshot_date=random.choice(["x", "y"], 400),
        shop=[f"shop {n}" for n in random.integers(150, size=400)],
        empty=None,
    )
    rows.loc[3, "basket_value"] = np.inf
    rows.loc[5, "customer_id"] = None
    result = run(tmp_path, pd.concat([rows, rows[10:12]]))
    out = tmp_path / "out"
    counts = table(out, "summary")[["rows_in", "rows_segmented", "rows_rejected"]]
    assert counts.to_numpy().tolist() == [[402, 399, 3]]
    assert table(out, "rejected_rows").row.tolist() == [7, 402, 403]
    assert {"segment_id_input", "snapshot_date_input"} <= set(table(out, "customers"))
    warned = table(out, "quality").query("not passed")
    assert warned.check.tolist() == ["no_rows_set_aside", "values_are_readable"]
    assert "private.example" not in result.out + result.err
    for file in filter(os.path.isfile, out.rglob("*")):
        text = pq.ParquetFile(file).read().to_pandas().to_csv() if file.suffix == ".parquet" else ""
        assert b"private.example" not in file.read_bytes() + text.encode(), file


def test_without_an_id_equal_rows_are_different_customers(tmp_path):
    kinds = pd.DataFrame({"spend": [5.5, 60.5, 300.5], "plan": ["a", "b", "b"]})
    run(tmp_path, pd.concat([kinds] * 1500))
    assert table(tmp_path / "out", "segments").customers.tolist() == [1500] * 3
    assert table(tmp_path / "out", "embeddings").notna().all(axis=None)
    assert table(tmp_path / "out", "assignments").customer_id.iloc[[0, -1]].tolist() == [
        "1",
        "4500",
    ]


def test_twenty_customers(rows, tmp_path):
    run(tmp_path, rows[:20])
    assert len(table(tmp_path / "out", "embeddings").dropna()) == 20


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (
            lambda rows: rows.assign(customer_id=np.arange(400) // 4 + 1000),
            [],
            '"1000", rows 2 and 3',
        ),
        (lambda rows: rows[["customer_id"]].assign(plan="Basic", spend=3.5), [], "nothing varies"),
        (lambda rows: rows.assign(customer_id=rows.customer_id[::2]), [], "200 of 400 rows"),
        (lambda rows: rows, ["--outcome", "chrned"], 'Did you mean "churned"'),
        (lambda rows: rows, ["--algorithm", "kmean"], 'Did you mean "kmeans"'),
        (lambda rows: rows, ["--k", "1"], "select.k"),
    ],
)
def test_a_fault_of_the_input_exits_2_with_its_cause(change, arguments, message, rows, tmp_path):
    error = run(tmp_path, change(rows), *arguments, expect=2).err
    assert error.startswith("error: ") and message in error
    assert published_tables(tmp_path / "out") == {}


def test_init_writes_roles_that_a_run_accepts_and_overwrites_nothing(rows, tmp_path):
    rows.to_csv(file := tmp_path / "crm.csv", index=False)
    config = tmp_path / "mine.toml"
    segmentation("init", file, "--config", config, "--out", tmp_path / "elsewhere")
    assert "churned" in config.read_text()
    assert "exists already" in segmentation("init", file, "--config", config, expect=2).err
    segmentation("run", file, "--config", config, "--ignore", "age")
    assert "age" not in table(tmp_path / "elsewhere", "customers")


def test_help_imports_nothing_heavy():
    code = "import sys, segmentation_pipeline.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "numpy", "dagster", "pydantic"} & set(loaded)


CELLS = st.sampled_from(
    [
        st.floats(-1e6, 1e6),
        st.floats(width=32),
        st.integers(0, 3),
        st.sampled_from(["yes", "No", "", "NA", "a'b", "<i>", "$x$"]),
        st.one_of(st.none(), st.integers(-5, 10**12)),
        st.dates(),
    ]
)


@st.composite
def tables(draw):
    count = draw(st.sampled_from([1, 2, 3, 6, 15, 40]))
    names = ["customer_id", "spend", "Spend ", "churn", "plan", "segment_id", "joined"]
    names = draw(st.lists(st.sampled_from(names), min_size=2, max_size=5, unique=True))
    cells = [st.lists(draw(CELLS), min_size=count, max_size=count) for _ in names]
    return pd.DataFrame(dict(zip(names, map(draw, cells), strict=True)))


def test_any_table_gets_one_segment_per_customer_or_is_refused_and_many_get_one():
    segmented = []

    @settings(
        max_examples=60,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(tables())
    def attempt(rows):
        try:
            result = segment(rows, settings={"sweep": {"algorithms": ["kmeans", "kprototypes"]}})
        except InputError:
            return
        assigned = result.assignments
        assert assigned.customer_id.is_unique and assigned.segment_id.notna().all()
        assert len(assigned) + len(result.rejected_rows) == result.summary.rows_in[0]
        if len(segmented) < 8:  # every other table, too
            assert result.stage("report").page
        segmented.append(len(assigned))

    attempt()
    assert len(segmented) >= 10


@pytest.mark.long
def test_a_first_run_says_that_it_compiles_and_a_second_does_not(tmp_path):
    segmentation("generate", tmp_path / "raw", "--rows", 200, "--snapshots", 1)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    runs = (start("run", "raw", "--out", out, cwd=tmp_path, env=environment) for out in "ab")
    assert ["".join(run.communicate()).count("Compiling") for run in runs] == [1, 0]
