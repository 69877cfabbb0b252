"""Columns that say who or where a customer is, which are never stored or clustered on."""

import re

from segmentation_pipeline.headers.name import Name, vocabulary
from segmentation_pipeline.ingest.roles.sample import Sample

EMAIL = r"[^@\s]@[^@\s]+\.[^@\s\d]{2}"
PHONE = r"^(?:\+\d{1,3}[ .(-]+\d[\d ().-]{6,}|(?:1[ .-])?\(?\d{3}(?:\) ?|[.-])\d{3}[.-]\d{4}\b.*)$"

CONTACT_SHARE = 0.1  # a column with this many emails or phone numbers in it is for contact
MOST = 0.7  # hand-typed columns have their exceptions

_DIALLED = r"^[+(]?(\d[ ()./-]{0,3}){7,}"
_INTERNATIONAL = r"^\+\d{9,15}$|^0\d{1,4}[ /-]\d{3,4}[ -]?\d{3,5}$"
_POSTCODE = r"^(\d{5}-\d{4}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)$"
_FULL_NAME = r"^\p{Lu}[\pL\pM'.-]*,?( [\pL\pM'.-]+){0,2} \p{Lu}[\pL\pM'.-]+$"
_PERSON = (
    "customer|cust|client|user|member|contact|person|holder|owner|manager|rep|representative|agent"
    "|employee|salesperson|advisor|spouse|guest|patient|passenger|subscriber|buyer|referrer|by|kunde"
)
_NAME = re.compile(
    r"(.*(first|last|middle|given|family|maiden|full|sur|fore|nick|vor|nach|display|legal|billing"
    rf"|shipping|account|company|business|{_PERSON})|[fl])?names?\d*"
    rf"|name(first|last|of.*|{_PERSON})|nom|prenom|nombres?|apellidos?|nome|cognome|naam|login"
)
_PHONE_NAME = re.compile(
    r".*(phone|mobile|cell|fax|msisdn|telefon[oe]?|handy|whatsapp)(number|num|no|nr|nummer)?\d*"
    r"|tel(no|nr)?\d*|contact(number|no)?|phone(home|work)"
)
_POSTAL_NAME = re.compile(
    r".*(zip|zipcode|postcode|postal|postalcode|pincode|postleitzahl|codigopostal|codepostal)"
    r"(\d*|prefix)"
)
_ADDRESS = vocabulary("address addr street strasse adresse direccion ip")
_OFFICIAL = vocabulary("ssn iban passport")


def personal_reason(sample: Sample) -> str | None:
    """Why the column is a contact detail, or None. Yes or no under `phone` is an answer."""
    name = sample.name
    if sample.is_text and sample.share(EMAIL) >= CONTACT_SHARE:
        return "email addresses, which are never stored"
    if _holds_phones(sample):
        return "phone numbers, which are never stored"
    if _holds_names(sample):
        return "names, which are never stored"
    if _is_postal(name) or (sample.is_text and sample.share(_POSTCODE) >= MOST):
        return "postal codes, which label places and measure nothing"
    is_address = name.last in _ADDRESS or name.words[:2] == ("address", "line")
    if is_address and sample.share(r"\d.*[\pL.]\D*\d*[ .]|\pL.* .*\pL|\pL.* \d") >= MOST:
        return "addresses, which are never stored"
    if name.has(_OFFICIAL) and sample.share(r"\d{4}") >= MOST:
        return "official identifiers, which are never stored"
    return None


def _holds_phones(sample: Sample) -> bool:
    if _PHONE_NAME.fullmatch(sample.name.joined) and not sample.name.is_measure:
        return sample.share(_DIALLED) >= CONTACT_SHARE and sample.share(r"^\d+\.\d*[1-9]$") < MOST
    if not sample.is_text:
        return False
    if sample.name.id_rank:  # account numbers are grouped as phone numbers are
        return sample.share(r"^\+\d") >= MOST
    return sample.share(PHONE) >= CONTACT_SHARE or sample.share(_INTERNATIONAL) >= MOST


def _holds_names(sample: Sample) -> bool:
    name = sample.name
    if not sample.is_text:
        return False
    if _NAME.fullmatch(name.joined):
        return sample.share(r"\pL") >= MOST
    of_person = re.fullmatch(_PERSON, name.last) or name.is_party or name.id_rank > 1
    return bool(of_person) and sample.share(_FULL_NAME) >= MOST


def _is_postal(name: Name) -> bool:
    named = _POSTAL_NAME.fullmatch(name.joined) or name.last in ("plz", "cep")
    return bool(named) and not name.is_measure and name.words[0] not in ("has", "is")
