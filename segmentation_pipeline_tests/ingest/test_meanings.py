"""Values mean what they say: codes, scales, lists, strays, and a tool's own columns."""

# ruff: noqa: E501

import numpy as np
import pytest

from segmentation_pipeline.errors import InputError
from segmentation_pipeline.features.fitting import fit_encoder
from segmentation_pipeline.ingest.explaining import explain
from segmentation_pipeline.interpretation.names import name_segments
from segmentation_pipeline.settings import Settings
from segmentation_pipeline_tests.ingest.tables import people, roles, typed

N = np.arange(300)
RANDOM = np.random.default_rng(0)
RATINGS, AMOUNTS = N % 5 + 1, RANDOM.gamma(2, 400, 300).round(2)


def cycled(levels):
    return np.array(levels, object)[N % len(levels)]


def heaped(values, heap):
    return np.where(N % 13, values, heap)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (heaped(RATINGS, 99), [99]),
        (heaped(RATINGS, 9), [9]),
        (heaped(RATINGS, -1), [-1]),
        (heaped(np.where(N % 7, N % 11, 98), 99), [98, 99]),
        (heaped(AMOUNTS, -999), [-999]),
        (heaped(N % 60 + 18, 999), [999]),
        (heaped(AMOUNTS, 0), []),
        (np.minimum(AMOUNTS, 999), []),
        (heaped(N % 80 + 18, 99), []),
        (cycled([9, 19, 29, 99]), []),
        (N % 9 + 1, []),
        (N % 5 - 2, []),
        (N % 3 - 1, []),
        (heaped(AMOUNTS - 1_000, -999), []),
    ],
)
def test_a_lone_far_code_is_missing_and_a_real_heap_is_not(values, codes):
    customers = typed({"v": values})
    assert customers.values.v.isna().tolist() == np.isin(values, codes).tolist()
    assert ("taken as missing" in explain(customers.columns[0])) == bool(codes)


def test_the_settings_name_or_rule_out_codes():
    table = {"a": heaped(RATINGS, 99), "b": heaped(AMOUNTS, 0), "c": cycled(["x", "y", "refused"])}
    found = typed(table, columns={"missing": {"A": [], "b": [0], "c": ["Refused"]}}).values
    assert found.isna().sum().tolist() == [0, 24, 100]


SCALES = [
    "Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree",
    "Not at all important|Not very important|Slightly important|Important|Extremely important",
    "Never|Rarely|Sometimes|Often|Very often|Always",
    "Very poor|Poor|Fair|Good|Very good|Excellent",
    "Low risk|Medium risk|High risk",
    "1 - Very dissatisfied|2 - Dissatisfied|3 - Neutral|4 - Satisfied|5 - Very satisfied",
    "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll und ganz zu",
    "Nie|Selten|Manchmal|Oft|Immer",
    "Pas du tout d'accord|Plutôt pas d'accord|Ni d'accord ni pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Totalmente en desacuerdo|En desacuerdo|Neutral|De acuerdo|Totalmente de acuerdo",
    "Discordo totalmente|Discordo|Neutro|Concordo|Concordo totalmente",
    "Per niente soddisfatto|Poco soddisfatto|Abbastanza soddisfatto|Molto soddisfatto",
    "Helemaal mee oneens|Oneens|Neutraal|Eens|Helemaal mee eens",
    "Zdecydowanie się nie zgadzam|Raczej się nie zgadzam|Trudno powiedzieć|Raczej się zgadzam|Zdecydowanie się zgadzam",
    "Полностью не согласен|Скорее не согласен|Скорее согласен|Полностью согласен",
    "非常不满意|不满意|一般|满意|非常满意",
    "非常に不満|やや不満|どちらともいえない|やや満足|非常に満足",
    "Less than $40K|$40K - $60K|$60K - $80K|$80K - $120K|$120K +",
    "Under 18|18-24|25-34|35-64|65+",
    "unter 1.000 €|1.000 bis 2.499 €|2.500 bis 9.999 €|10.000 € und mehr",
    "Less than 6 months|6-12 months|1-2 years|More than 2 years",
    "None|1|2|3 or more",
    "Never|Once a year|Every three months|Monthly|2-3 times a month|Weekly|Daily",
]  # fmt: skip


@pytest.mark.parametrize("scale", SCALES)
def test_a_worded_scale_is_ranked_and_keeps_its_words(scale):
    levels = scale.split("|")
    customers = typed({"v": cycled([*levels, *levels, *levels, "Don't know"])})
    assert roles(customers) == {"v": "numeric"}
    assert customers.amounts("v")[: len(levels)].tolist() == list(range(1, len(levels) + 1))
    assert np.isnan(customers.amounts("v")[3 * len(levels)])
    assert customers.to_table().v[: len(levels)].tolist() == levels


@pytest.mark.parametrize(
    "levels",
    [
        "High school|College|Middle school",
        "Plan 1|Plan 2|Plan 3",
        "Monthly|Yearly|Weekly",
        "Month-to-month|One year|Two year",
        "Yes|No|No internet service",
        "A-12|B-7|C-3",
    ],
)
def test_other_words_have_no_order(levels):
    assert roles(typed({"v": cycled(levels.split("|"))})) == {"v": "categorical"}


def test_an_order_can_be_given_and_a_new_answer_finds_its_place():
    table, order = {"size": cycled(["M", "S", "L"])}, {"ordinal": {"size": ["s", "m", "l"]}}
    assert typed(table, columns=order).amounts("size")[:3].tolist() == [2, 1, 3]
    with pytest.raises(InputError, match="under `ordinal`"):
        typed({"size": cycled(["a", "b", "c"])}, columns=order)
    known = typed({"v": cycled(["Disagree", "Neutral", "Agree"])}).columns
    later = typed({"v": cycled(["Strongly disagree", "Somewhat agree", "Agree"])}, known)
    assert later.as_inherited().amounts("v")[:3].tolist() == [0, 2.6, 3]


def test_numbers_with_worded_ends_are_numbers():
    liking = typed({"v": cycled(["Awful -3", "-2", "-1", "0", "+1", "+2", "Superb +3"])})
    assert liking.values.v[:7].tolist() == [-3, -2, -1, 0, 1, 2, 3]
    ages = typed({"v": [str(age) if age < 65 else "65+" for age in N % 55 + 18]})
    assert ages.values.v.tolist() == np.minimum(N % 55 + 18, 65).tolist()


@pytest.mark.parametrize("write", [", ".join, ";".join, "|".join, lambda tags: str(list(tags))])
def test_a_list_becomes_a_flag_for_each_common_tag(write):
    tags = np.array(["wine", "toys", "yoga", "tea", "art", "golf"])
    has = np.random.default_rng(0).random((300, 6)) < 0.4
    cells = [write([*map(str, tags[row]), *["Quorvane"][: n == 3]]) for n, row in enumerate(has)]
    customers = typed({"customer_id": N, "v": cells})
    assert list(customers.values) == [f"v: {tag}" for tag in sorted(tags)]
    assert (
        customers.values[[f"v: {tag}" for tag in tags]] == "yes"
    ).to_numpy().tolist() == has.tolist()


def test_many_tags_that_go_together_weigh_no_more_than_one_number():
    has = RANDOM.random((300, 20)) < np.where(N[:, None] % 2 == np.arange(20) % 2, 0.8, 0.05)
    customers = typed({"v": [", ".join(f"tag{n}" for n in np.flatnonzero(row)) for row in has]})
    matrix = fit_encoder(customers, Settings()).encode(customers).compact.one_hot()
    assert np.linalg.eigvalsh(np.cov(matrix))[-1] == pytest.approx(1, rel=0.01)


def test_a_town_and_its_country_are_no_list():
    places = cycled(["Leeds, UK", "York, UK", "Lyon, FR", "Nice, FR"])
    assert list(typed({"v": places}).values) == ["v"]


def test_a_stray_full_stop_is_the_same_level_also_alone():
    known = typed({"v": cycled(["Plus", "Plus", "Plus.", "Basic", "C++", "C"])})
    assert known.values.v.value_counts().to_dict() == {"Plus": 150, "Basic": 50, "C++": 50, "C": 50}
    assert typed({"v": ["basic."]}, known.columns).as_inherited().values.v[0] == "Basic"


@pytest.mark.parametrize(
    ("header", "levels", "name"),
    [
        ("country", ["NO", "SE", "DK"], "Country NO"),
        ("generation", ["Y", "X", "Z"], "Generation Y"),
        ("zone", ["N", "NO", "S", "SW"], "Zone N"),
        ("garden", ["N", "Y"], "No garden"),
        ("garden", ["ja", "nein"], "With garden"),
        ("internet", ["No", "DSL", "Fibre"], "No internet"),
    ],
)
def test_yes_and_no_are_decided_for_a_whole_column(header, levels, name):
    customers = typed({header: cycled(levels)})
    assert len(customers.values[header].cat.categories) == len(levels)
    assert name_segments(customers, N % len(levels), [header], {})[0] == name


def test_a_scale_is_named_high_or_low():
    customers = typed({"price": cycled(["Disagree", "Neutral", "Agree"])})
    assert name_segments(customers, N % 3, ["price"], {}) == {
        0: "Low price",
        1: "Medium price",
        2: "High price",
    }


WEIGHTS = RANDOM.lognormal(-0.1, 0.45, 200)
DAYS = [f"2026-01-{n % 28 + 1:02}" for n in range(200)]
RUN = {"Start Date": DAYS, "Duration": N[:200] % 50 * 7, "Progress": N[:200] % 4 * 25}


@pytest.mark.parametrize(
    ("extra", "clustered"),
    [
        ({"Gewicht": WEIGHTS, "wt_final": WEIGHTS * 900, "Poids de sondage": WEIGHTS}, False),
        ({"weight": WEIGHTS * 70, "parcel_weight_kg": WEIGHTS * 1.2}, True),
        ({"exported_at": DAYS, "utc_offset": N[:200] % 5 - 2}, False),
        (RUN | {"Recorded Date": DAYS}, False),
        (RUN, True),
    ],
)
def test_survey_weights_and_a_tools_bookkeeping_are_not_clustered_on(extra, clustered):
    features = {column.name for column in typed(people().assign(**extra)).features}
    assert {name in features for name in extra} == {clustered}
