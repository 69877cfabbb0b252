"""Personal details are found by their values or, failing that, by a header in any language."""

import numpy as np
import pandas as pd
import pytest
from faker import Faker

from segmentation_pipeline.columns import PERSONAL, Reason
from segmentation_pipeline.errors import InputError
from segmentation_pipeline_tests.ingest.planting import planted
from segmentation_pipeline_tests.ingest.tables import people, roles, typed

PEOPLE = people()
N = np.arange(len(PEOPLE))
RANDOM = np.random.default_rng(0)
PLANTED = planted(len(PEOPLE))


def column(name, values, **settings):
    return typed(PEOPLE.assign(**{name: values}), **settings).columns[-1]


@pytest.mark.parametrize("kind", PLANTED)
def test_values_give_a_personal_detail_away_under_any_header(kind):
    customers = typed(PEOPLE.drop(columns="customer_id").assign(fld7=PLANTED[kind]))
    assert not customers.has_ids and "fld7" not in customers.values


HEADERS = {
    Reason.NAMES: (
        np.array(["Quorvane", "Eskerlin", "Tarnwick"])[N % 3],
        "Surname, Card Name, Nachname, Ansprechpartner, Nom, Apellido 1, Sobrenome, Cognome, "
        "Achternaam, Nazwisko, Фамилия, 客户姓名, 氏名",
    ),
    Reason.PHONES: (
        20_000_000 + N * 7_919,
        "tel, Mobil, Téléphone, Teléfono móvil, Celular, Cellulare, Telefoonnummer, Nr telefonu, "
        "Телефон, 手机号, 電話番号",
    ),
    Reason.ADDRESSES: (
        [f"Quorvane {'abcdefghijkl'[n % 12]}" for n in N],
        "Address Line 2, Straße, Adresse, Dirección, Endereço, Indirizzo, Straatnaam, Ulica, "
        "Адрес, 地址, 住所",
    ),
    Reason.POSTAL_CODES: (
        10_000 + N % 40 * 97,
        "Billing Zip, PLZ, Code postal, Código postal, CEP, CAP, Postcode, Kod pocztowy, Индекс, "
        "邮编, 郵便番号",
    ),
    Reason.NOTES: (
        np.where(N == 7, "Quorvane", None),
        "Note, Bemerkung, Commentaire, Observaciones, Observações, Annotazioni, Opmerkingen, "
        "Uwagi, Примечание, 备注, 備考",
    ),
    Reason.PAYMENT_DETAILS: (1_000 + N * 37, "Card Last4, Endziffern, Últimos 4 dígitos, 卡号"),
    Reason.COORDINATES: ((48 + N / 97).round(3), "lat, Breitengrad, Latitud, Широта, 緯度"),
}


@pytest.mark.parametrize(
    ("header", "reason"),
    [
        (header, reason)
        for reason, (_, headers) in HEADERS.items()
        for header in headers.split(", ")
    ],
)
def test_a_header_gives_away_what_values_alone_cannot(header, reason):
    assert column(header, HEADERS[reason][0]).reason == reason


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("revenue_idr", RANDOM.integers(10**9, 10**10, 200), "numeric"),
        ("Umsatz", RANDOM.integers(10**8, 10**9, 200), "numeric"),
        ("f1", RANDOM.lognormal(21, 1.5, 200).round(), "numeric"),
        ("f2", RANDOM.integers(10**5, 10**6, 200) * 1_000, "numeric"),
        ("f3", RANDOM.uniform(10**8, 10**9, 200).round(2), "numeric"),
        ("mobile_data_kb", RANDOM.integers(10**6, 10**8, 200), "numeric"),
        ("long_calls", RANDOM.uniform(0, 90, 200).round(2), "numeric"),
        ("note", N % 5 + 1, "numeric"),
        ("last_seen", 1_760_000_000 + N * 40_009, "date"),
        ("f4", [f"2025{n % 12 + 1:02}{n % 28 + 1:02}1{n % 10}3000" for n in N], "date"),
        ("Shipping", np.where(N % 2, "Standard Class", "Next Day"), "categorical"),
        ("address_type", np.where(N % 2, "Home", "Work"), "categorical"),
        (
            "colour",
            np.array(["Brown", "White", "Green", "Black", "Gray", "Rose", "Amber", "Jade"])[N % 8],
            "categorical",
        ),
        (
            "f5",
            np.array(
                ["Lyon", "Nice", "Lille", "Brest", "Dijon", "Metz", "Caen", "Pau", "Nîmes", "Tours"]
            )[N % 10],
            "categorical",
        ),
        ("app", [f"1.{n % 3}.0.{n % 4}" for n in N], "categorical"),
    ],
)
def test_what_only_looks_personal_is_kept(header, values, role):
    assert column(header, values).role == role


def test_two_unnamed_columns_of_degrees_are_coordinates():
    table = PEOPLE.assign(a=RANDOM.normal(52, 1, 200).round(6), b=RANDOM.normal(9, 2, 200).round(6))
    assert [each.reason for each in typed(table).columns[-2:]] == [Reason.COORDINATES] * 2
    assert roles(typed(table, columns={"descriptors": ["a"]}))["a"] == "descriptor"


@pytest.mark.parametrize("kind", ["emails", "full names", "cards"])
def test_a_customer_id_that_is_personal_has_to_be_asked_for(kind):
    table = PEOPLE.assign(customer_id=PLANTED[kind])
    with pytest.raises(InputError, match='--id "customer_id"') as refusal:
        typed(table)
    assert str(PLANTED[kind][0]) not in str(refusal.value)
    assert typed(table, columns={"id": "customer_id"}).has_ids
    assert not typed(table, columns={"ignore": ["customer_id"]}).has_ids


@pytest.mark.parametrize(
    "header",
    [
        "Kundennr.",
        "N° client",
        "Código de cliente",
        "ID do cliente",
        "Codice cliente",
        "Klantnummer",
        "Numer klienta",
        "Код клиента",
        "客户编号",
        "顧客ID",
    ],
)
def test_a_customer_key_is_known_in_each_language(header):
    table = PEOPLE.drop(columns="customer_id").assign(**{header: 100_000_000 + N * 104_729})
    assert roles(typed(table))[header] == "id"


@pytest.mark.parametrize(
    ("outcome", "leak"),
    [
        ("Gekündigt", "Kündigungsgrund"),
        ("Résilié", "Date de résiliation"),
        ("Baja", "Fecha de baja"),
        ("Cancelado", "Motivo do cancelamento"),
        ("Disdetta", "Data disdetta"),
        ("Opgezegd", "Opzegdatum"),
        ("Rezygnacja", "Powód rezygnacji"),
        ("Отток", "Вероятность оттока"),
        ("是否流失", "流失原因"),
        ("解約フラグ", "解約日"),
    ],
)
def test_an_outcome_and_its_leak_are_known_in_each_language(outcome, leak):
    table = PEOPLE.rename(columns={"churn": outcome}).assign(**{leak: N % 7 + 0.5})
    assert [roles(typed(table))[name] for name in (outcome, leak)] == ["outcome", "ignored"]


@pytest.mark.parametrize(
    "header",
    [
        "Gender",
        "Marital_Status",
        "race_white",
        "Religion",
        "Staatsangehörigkeit",
        "Sexe",
        "Estado civil",
        "Gênero",
        "Cittadinanza",
        "Geslacht",
        "Płeć",
        "Пол",
        "性别",
        "国籍",
        "Health condition",
        "is_pregnant",
    ],
)
def test_a_sensitive_attribute_is_profiled_unless_it_is_listed(header):
    values = np.where(N % 2, "a", "b")
    assert column(header, values).role == "descriptor"
    assert column(header, values, columns={"categorical": [header]}).role == "categorical"


@pytest.mark.parametrize(
    ("header", "values", "role"),
    [
        ("q7", np.where(N % 2, "Female", "Male"), "descriptor"),
        ("q8", np.where(N % 2, "F", "M"), "descriptor"),
        ("health and beauty", np.where(N % 2, "yes", "no"), "categorical"),
        ("department", np.where(N % 2, "Women", "Men"), "categorical"),
        ("Health", N * 3.5, "numeric"),
    ],
)
def test_values_show_what_is_sensitive_and_an_interest_is_not(header, values, role):
    assert column(header, values).role == role


@pytest.mark.parametrize("header", ["Geburtsdatum", "生年月日", "fld7"])
def test_a_birth_date_becomes_age_in_whole_years(header):
    born = [f"{1950 + n % 50}-{'01-31' if n % 2 else '02-01'}" for n in N]
    customers = typed(PEOPLE.assign(**{header: born}))
    assert customers.to_table()[header].tolist() == [2026 - 1950 - n % 50 - (n + 1) % 2 for n in N]


def test_every_personal_reason_has_a_case_here():
    found = {column("fld7", values).reason for values in PLANTED.values()} | set(HEADERS)
    assert PERSONAL - found == {Reason.OFFICIAL_NUMBERS, Reason.BIRTHDAYS}  # tested by header
    assert column("DNI", [f"{10**7 + n * 7_919}Z" for n in N]).reason == Reason.OFFICIAL_NUMBERS


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "es_ES", "pl_PL", "ru_RU", "zh_CN", "ja_JP"])
def test_a_few_recurring_surnames_are_names(locale):
    fake = Faker(locale)
    fake.seed_instance(0)
    few = pd.unique(np.array([fake.last_name() for _ in range(60)]))[:15]
    assert column("fld7", few[N % len(few)]).reason == Reason.NAMES


def test_orders_are_not_taken_for_customers_once_their_buyers_are_left_out():
    days = [f"2026-01-{n % 28 + 1:02}" for n in N]
    orders = {"Bestellnummer": N + 1000, "E-Mail": PLANTED["emails"][N % 50], "Datum": days}
    with pytest.raises(InputError, match="looks like an order list"):
        typed(orders)
    assert typed(orders, columns={"id": "Bestellnummer"}).has_ids


@pytest.mark.parametrize("spelling", ["-{:.4f}", "\N{MINUS SIGN}{:.4f}", "({:.4f})", "{:.4f}-"])
def test_a_coordinate_is_one_however_its_sign_is_written(spelling):
    degrees = [spelling.format(each) for each in 70.0001 + N * 0.0137]
    assert column("longitude", degrees).reason == Reason.COORDINATES


@pytest.mark.parametrize("mark", ["", ",", ".", " ", "'"])
def test_a_long_number_is_one_however_it_is_grouped(mark):
    numbers = [f"{each:,}".replace(",", mark) for each in 311_111_117 + N * 2_345_677]
    assert column("fld7", numbers).reason in PERSONAL


def test_a_currency_shows_that_a_long_number_is_an_amount():
    assert column("fld7", [f"${each:,}" for each in 311_111_117 + N * 2_345_677]).role == "numeric"
