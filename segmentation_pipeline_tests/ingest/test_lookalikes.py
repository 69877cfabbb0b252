"""Headers and values that resemble something they are not."""

import numpy as np
import pytest

from segmentation_pipeline.columns import PERSONAL, Reason
from segmentation_pipeline.ingest.values.scales import learn_ranks
from segmentation_pipeline.spelling import level_key
from segmentation_pipeline_tests.ingest.tables import people, typed

PEOPLE = people()
N = np.arange(len(PEOPLE))
LONG = 612_000_017 + N * 79_193


def cycled(levels):
    return np.array(levels.split("|"), object)[N % len(levels.split("|"))]


def column(name, values, without=()):
    return typed(PEOPLE.drop(columns=list(without)).assign(**{name: values})).columns[-1]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *((name, LONG) for name in ("N° tel", "Nr PESEL", "Phone 1 - Value", "Custom field value")),
        *((name, 10_000 + N * 97) for name in ("Zip code of billing address", "C.P.", "Lieferplz")),
        ("Birthday", [f"{n % 12 + 1:02}/{n % 28 + 1:02}" for n in N]),
        ("D.N.I.", 20_000_000 + N * 7_919),
        ("ref", [f"{100 + n}-45-{1000 + 7 * n}" for n in N]),
        ("ref", [f"(212) 555-{1000 + 7 * n}" for n in N]),
        ("Account manager", cycled("Anna Meyer|John Smith|Maria Lopez")),
    ],
)
def test_a_weak_word_in_the_header_hides_no_personal_detail(name, values):
    assert column(name, values).reason in PERSONAL


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("Tipo de cliente", cycled("Persona Física|Persona Moral"), "category"),
        ("Note de satisfaction", cycled("Bon|Moyen|Mauvais"), "category"),
        ("Acquired via", cycled("ads|mail|tv|radio|web|fair|shop|app|call|post"), "category"),
        ("Login provider", cycled("Google|Apple|Email"), "category"),
        ("Titular", cycled("S|N"), "category"),
        ("Account Health", cycled("Green|Amber|Red"), "category"),
        ("Genre", cycled("Rock|Jazz|Pop"), "category"),
        ("Suite nights", N % 30, "number"),
        ("Logins last 4 wks", N % 30, "number"),
        ("Number of addresses", N % 30, "number"),
        ("num_account", N % 5 + 1, "number"),
        ("q1", cycled("1|2|3|4|5|Don't know"), "number"),
        ("q2", cycled("Not at all likely - 0|1|2|3|4|Very likely - 5"), "number"),
        ("q3", cycled("1 (low)|2|3|4|5 (high)"), "number"),
    ],
)
def test_a_lookalike_is_clustered_on(name, values, kind):
    found = column(name, values, without=["customer_id"])
    assert found.role in ("numeric", "categorical") and found.kind == kind


@pytest.mark.parametrize(
    "name", ["Contact ID", "Record ID", "Antwort ID", "ID de la réponse", "ID risposta"]
)
def test_a_tools_key_is_the_id(name):
    assert column(name, LONG, without=["customer_id"]).role == "id"


@pytest.mark.parametrize(
    "name", ["Which best describes your ethnicity?", "Q3_gender", "您的性别", "heart_disease"]
)
def test_a_question_about_a_sensitive_attribute_is_held_back(name):
    assert column(name, N % 3).reason == Reason.SENSITIVE


@pytest.mark.parametrize("name", ["Canceled At (UTC)", "UNSUB_TIME"])
def test_the_date_of_leaving_is_not_clustered_on(name):
    assert column(name, [f"2024-{n % 12 + 1:02}-15" for n in N]).role in ("descriptor", "ignored")


@pytest.mark.parametrize(
    "scale",
    [
        "Under 30 minutes|30 minutes to 1 hour|1-2 hours|Over 2 hours",
        "Less than 6 months|6 months to 1 year|1-3 years|Over 3 years",
        "Less than a year|1-2 years|3-5 years",
        "Under 10 million|10-500 million|500M - 1B|Over 1B",
        "Under 500 MB|1-5 GB|Over 5 GB",
        "1 star|2 stars|3 stars",
        "Zdecydowanie nie|Raczej nie|Raczej tak|Zdecydowanie tak",
        "Oneens|Niet eens, niet oneens|Eens",
        "Definitely not|Probably not|Might or might not|Probably yes|Definitely yes",
        "Far below average|Below average|Average|Above average|Far above average",
        "Never|Quarterly|Monthly|Weekly",
    ],
)
def test_units_and_denials_keep_their_order(scale):
    levels = scale.split("|")
    assert learn_ranks(dict.fromkeys(sorted(levels), 9)) == {
        level_key(level): rank for rank, level in enumerate(levels, 1)
    }


def test_a_dear_plan_on_a_price_list_is_no_code():
    prices = np.array([9, 19, 49, 999])[N % 4]
    assert typed({"v": prices}).values.v.tolist() == prices.tolist()
