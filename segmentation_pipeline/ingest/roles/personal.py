"""Columns that say who a customer is or how to reach them.

The values decide first, so that an unknown header leaks nothing. The header adds what values alone
cannot show, such as a card's last four digits.
"""

import ipaddress
import re
from collections.abc import Callable, Mapping

import numpy as np

from segmentation_pipeline.columns import Reason
from segmentation_pipeline.headers.name import Key
from segmentation_pipeline.ingest.roles.people import FEWEST, holds_names
from segmentation_pipeline.ingest.roles.sample import TINY, ColumnSample
from segmentation_pipeline.ingest.values.levels import EMAIL, PHONE
from segmentation_pipeline.spelling import NO, YES, level_keys

CONTACT_SHARE = 0.1  # a column with this many emails or phone numbers in it is for contact
MOST = 0.7  # hand-typed columns have their exceptions
CHECKED = 40  # values whose checksum or dialling code is looked up
ROUND_SHARE = 0.2  # of amounts that end in 000; one identifier in a thousand does
SPARSE = 0.2  # of the rows; what is written in fewer, in sentences, is a remark
BIRTH_SPREAD, YOUNGEST = 15, 12  # years between the outer deciles, and at the lower one

_DIALLED = r"^'?[+(]?(\d[ ()./-]{0,3}){7,}"
_INTERNATIONAL = r"^'?\+\d{9,15}$|^0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,5}$"
_LONG = r"^'?\(?(\d[ ()./-]{0,2}){8,}[\dXx](\.0)?$"
_FRACTION = r"^\d+[.,]\d*[1-9]\d*$|[.,]00$"
_POSTCODE = (
    r"^(\d{5}-\d{3,4}|\d\d-\d{3}|\d{3}-\d{4}|\d{4} ?[A-Z]{2}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"
    r"|[A-Z]\d[A-Z] \d[A-Z]\d)$"
)
_STREET = (
    r"(?i)^\d+\w?,? .*\b(road|rd|street|st|avenue|ave|lane|ln|drive|dr|way|court|ct|place|blvd"
    r"|close|rue|boulevard|chemin|impasse)\b|(stra(ss|ß)e|str\.|weg|platz|gasse|allee|straat|laan"
    r"|gracht|plein) ?\d|^(rue|calle|c/|avenida|av\.|avda|rua|via|viale|piazza|corso|ul\.) .*\d"
    r"|(ул\.|улица|проспект).*\d|[路街].*\d+号|丁目|\d番地"
)
_MASKED = r"^(\d{4,6}|\pL+ ?)?[ -]?([*xX•#][ -]?){4,}\d{4}$|(?i:ending (in )?)\d{4}$"
_HASHED = (
    r"^(\$(2[abxy]|argon2\w*|scrypt|[156P]|pbkdf2[\w-]*)\$|(pbkdf2|scrypt|bcrypt)[\w:]*\$"
    r"|eyJ[\w-]+\.)"
)
_PLACE = r"^(POINT ?)?[(\[]?-?\d{1,3}\.\d{3,}[,; ]+-?\d{1,3}\.\d{3,}[)\]]?$"
_PRECISE = r"^-?\d{1,3}[.,]\d{4,8}$"


def personal_reason(sample: ColumnSample) -> Reason | None:
    """Why the column may not be stored. Yes or no under `phone` is an answer."""
    if not sample.filled or _holds_answers(sample):
        return None
    found = _by_values(sample) or _by_header(sample) or _by_length(sample)
    if found or (plain := sample.undressed) is sample:
        return found
    return _by_header(plain) or _by_length(plain)


def _holds_answers(sample: ColumnSample) -> bool:
    return sample.distinct <= 6 and {*level_keys(sample.texts.to_pylist())} <= {YES, NO}


def _by_values(sample: ColumnSample) -> Reason | None:
    name = sample.name
    if sample.share(r"^'?(\d[ -]?){13,19}$") >= MOST and _most(sample, _is_card):
        return Reason.PAYMENT_DETAILS
    if not sample.is_text:
        return None
    if sample.share(EMAIL) >= CONTACT_SHARE:
        return Reason.EMAILS
    if sample.share(r"^[\da-fA-F]*[.:][\da-fA-F.:]{4,}$") >= MOST and _is_network(sample):
        return Reason.NETWORK_ADDRESSES
    if sample.share(r"^\d{3}-\d\d-\d{4}$") >= MOST:
        return Reason.OFFICIAL_NUMBERS
    if name.key:  # account numbers are grouped as phone numbers are
        if sample.share(r"^'?\+\d|^\(\d{2,4}\) ?\d") >= MOST:
            return Reason.PHONES
    elif sample.share(PHONE) >= CONTACT_SHARE or sample.share(_INTERNATIONAL) >= MOST:
        return Reason.PHONES
    is_iban = sample.share(r"(?i)^[a-z]{2}\d\d[ a-z\d]{11,}$") >= MOST and _most(sample, _is_iban)
    if is_iban or sample.share(_MASKED) >= MOST:
        return Reason.PAYMENT_DETAILS
    for reason, pattern, share in (
        (Reason.SECRETS, _HASHED, CONTACT_SHARE),
        (Reason.ADDRESSES, _STREET, 0.4),
        (Reason.COORDINATES, _PLACE, MOST),
    ):
        if sample.share(pattern) >= share:
            return reason
    if not name.key and sample.distinct > TINY and sample.share(_POSTCODE) >= MOST:
        return Reason.POSTAL_CODES
    is_sparse = sample.filled_share < SPARSE and sample.uniqueness > 0.3
    if (
        is_sparse
        and sample.share(r"^(\S+\s+){2,}\pL") >= MOST
        and not sample.share(r"[,;|]") >= MOST
    ):
        return Reason.NOTES
    return Reason.NAMES if holds_names(sample) else None


def _by_header(sample: ColumnSample) -> Reason | None:
    name, has_words = sample.name, sample.is_text and sample.share(r"\pL") >= 0.5
    digits, is_date = sample.share(r"\d{2}"), sample.holds_dates
    decimals = 2 if name.says_only("coordinate") else 3  # "long" is a word, too
    is_precise = name.has("coordinate") and sample.share(rf"^-?\d+[.,]\d{{{decimals},}}") >= MOST
    if is_precise and _in_degrees(sample) and not name.is_measure:
        return Reason.COORDINATES
    if name.has("card") and digits + sample.share(r"^\d$") >= MOST and not name.has("measure"):
        return Reason.PAYMENT_DETAILS
    if (
        name.has("birth")
        and sample.share(r"^-{0,2}\d\d?[/-]\d\d?$") >= MOST
        and sample.distinct > TINY
    ):
        return Reason.BIRTHDAYS
    if name.is_quantity or is_date:
        return None
    leads = name.words[:1] not in (("mobile",), ("cell",), ("contact",))  # as in mobile_data_kb
    is_phone = name.has("phone") and (leads or name.ends_in("phone", "key"))
    is_phone &= not (name.key == Key.HOLDER and "id" in name.words)
    if is_phone and sample.share(_DIALLED) >= CONTACT_SHARE > sample.share(_FRACTION):
        return Reason.PHONES
    if name.has("official") and sample.share(r"^[\pL\d ./-]{7,}$") * digits >= MOST > sample.share(
        _FRACTION
    ):
        return Reason.OFFICIAL_NUMBERS
    if name.is_measure and not has_words and sample.share(r"\d{4}") < MOST:
        return None
    if name.has("postal") or (
        name.says_only("maybe_postal") and sample.share(r"^\d{5,6}$") >= MOST
    ):
        return Reason.POSTAL_CODES if digits >= MOST else None
    if name.ends_in("place", "label") and not name.ends_in("address"):
        return None
    if name.ends_in("secret") or name.says_only("secret", beside=("key",)):
        return (
            Reason.SECRETS
            if sample.share(r"^\S{4,}$") >= MOST and sample.uniqueness > 0.3
            else None
        )
    is_route = name.words[1:][-1:] == ("via",)  # a street in Italian, but not in "acquired via"
    if (
        name.has("address")
        and not is_route
        and (
            sample.distinct > TINY
            or sample.uniqueness > 0.5
            or (has_words and (sample.share(r"\d") or sample.distinct > FEWEST))
        )
    ):
        return Reason.ADDRESSES
    is_choice = sample.distinct <= FEWEST and sample.uniqueness < 0.3 and sample.filled_share > MOST
    if name.has("note") and has_words and not is_choice:
        return Reason.NOTES
    return None


def _by_length(sample: ColumnSample) -> Reason | None:
    """Nine digits or more that differ from customer to customer are no quantity."""
    name = sample.name
    if name.key >= Key.PLAIN or name.is_party or name.is_quantity or sample.share(_LONG) < MOST:
        return None
    amounts = sample.share(_FRACTION) > CONTACT_SHARE or sample.share(r"000(\.0)?$") > ROUND_SHARE
    if amounts or (sample.distinct <= TINY and sample.uniqueness < MOST) or sample.holds_dates:
        return None
    lengths = [len(re.sub(r"\.0$|\D", "", text)) for text in sample.texts.to_pylist()]
    usual = np.bincount(lengths, sample.counts).max() / sample.filled
    # As numbers, those that begin with a zero have lost it.
    if usual >= 0.85 or sample.share(r"\d[ ()/-]+\d.*\d[ ()/-]+\d|^'?0") >= MOST:
        return Reason.LONG_NUMBERS
    return Reason.PHONES if _most(sample, _is_phone) else None


def coordinates_among(samples: Mapping[str, ColumnSample]) -> list[str]:
    """Two neighbouring columns of degrees, in a table whose other numbers are less precise."""
    names = list(samples)
    precise = [name for name in names if samples[name].undressed.share(_PRECISE) >= MOST]
    if len(precise) != 2 or len(names) < 5 or names.index(precise[1]) - names.index(precise[0]) > 1:
        return []
    pair = [samples[name] for name in precise]
    if any(each.name.is_measure or not _in_degrees(each) for each in pair):
        return []
    middles = sorted(abs(float(np.median(each.amounts))) for each in pair)
    far_from_zero = middles[1] > 15 and min(np.abs(each.amounts).max() for each in pair) <= 80
    return precise if far_from_zero else []


def holds_birth_dates(sample: ColumnSample, date_as_days: int) -> bool:
    """For a column of dates. Under any header, those that lie decades back and apart are."""
    if sample.name.has("birth"):
        return True
    days = sample.dates.days[np.isfinite(sample.dates.days)]
    if len(days) < TINY or sample.name.happens_once is not None:
        return False
    young, old = np.quantile((date_as_days - days) / 365.25, [0.1, 0.9])
    return bool(young >= YOUNGEST and old - young >= BIRTH_SPREAD)


def _in_degrees(sample: ColumnSample) -> bool:
    return bool(len(sample.amounts)) and float(np.quantile(np.abs(sample.amounts), 0.9)) <= 180


def _most(sample: ColumnSample, test: Callable[[str], bool]) -> bool:
    texts = sample.texts[:CHECKED].to_pylist()
    return sum(test(text.lstrip("'")) for text in texts) >= MOST * len(texts)


def _is_network(sample: ColumnSample) -> bool:
    def is_address(text: str) -> bool:
        try:
            return bool(re.fullmatch(r"(\w\w:){5}\w\w", text) or ipaddress.ip_address(text))
        except ValueError:
            return False

    # 1.234.567.890 is an amount, and 1.2.0.3 a version.
    is_other = sample.share(r"^\d{1,3}(\.\d{3}){3}$|^\d\.\d\d?\.") > MOST
    return _most(sample, is_address) and (not is_other or "ip" in sample.name.words)


def _is_card(text: str) -> bool:
    from stdnum import luhn

    digits = re.sub(r"\D", "", text)
    return digits[:1] in ("2", "3", "4", "5", "6") and len(digits) > 13 and luhn.is_valid(digits)


def _is_iban(text: str) -> bool:
    """By its country, since one that is mistyped is as personal as one that is valid."""
    from stdnum import iban, numdb

    has_ibans = numdb.get("iban").info(iban.compact(text))[0][1]
    return iban.is_valid(text) or (bool(has_ibans) and sum(map(str.isdigit, text)) >= 12)


def _is_phone(text: str) -> bool:
    import phonenumbers

    digits = re.sub(r"\.0$|\D", "", text)
    for region in (None, "US", "GB", "DE", "FR", "ES", "IT", "BR", "IN", "CN", "JP"):
        try:
            number = phonenumbers.parse(digits if region else f"+{digits}", region)
        except phonenumbers.NumberParseException:
            continue
        # Some countries' landlines take nearly any digits, so only their mobiles count.
        mobile = phonenumbers.number_type(number) == phonenumbers.PhoneNumberType.MOBILE
        if mobile or (not region and phonenumbers.is_valid_number(number)):
            return True
    return False
