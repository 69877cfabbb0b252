"""Names for segments of buyers, in the trade's words and only where those are true."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from segmentation_pipeline.columns import Reason
from segmentation_pipeline.customers import Customers
from segmentation_pipeline.interpretation.groups import draw_sample
from segmentation_pipeline.interpretation.phrases import briefly

NEEDED = ("days_since_last_order", "days_since_first_order", "orders", "spend")
BASICS = ("days_since_last_order", "orders", "spend")
MOST, STILL = 0.7, 0.5  # of a segment: for a word to be given, and for an inherited name to stay
NEW_DAYS = LAPSED_DAYS = 90  # where orders are usually over half that apart, two such gaps lapse
SAMPLE_ROWS = 20_000

# Within each, the first that is true is said.
_STANDING = ("new", "lapsed", "slipping")
_PACE = ("one-time", "frequent", "occasional", "repeat")
_WORTH = ("top spenders", "high spenders", "low spenders", "mid spenders")


def trade_names(
    customers: Customers, segment_ids: np.ndarray, kept: Mapping[int, str]
) -> dict[int, str]:
    """Those in `kept` stay while they are true. A segment that no word fits is left out."""
    sample = draw_sample(segment_ids, SAMPLE_ROWS, seed=0)
    words = _words(customers.take(sample.rows), customers.sample(SAMPLE_ROWS, 0))
    shares = {
        segment: {
            word: float(fits[sample.groups.index == at].mean()) for word, fits in words.items()
        }
        for at, segment in enumerate(sample.groups.ids.tolist())
    }

    def still_fits(name: str, segment: int) -> bool:
        """Whether all that it says is true, and it does not pass over their being new or lapsed."""
        said = [w for w in words if re.search(rf"(?<!\w){re.escape(w)}(?!\w)", name.casefold())]
        is_true = all(shares[segment][word] >= STILL for word in said)
        return is_true and all(w in said or shares[segment][w] < MOST for w in _STANDING[:2])

    names = {s: name for s, name in kept.items() if s not in shares or still_fits(name, s)}
    offers = {
        segment: list(_proposals(shares[segment])) for segment in shares if segment not in names
    }
    fitting = Counter(name for own in offers.values() for name in own)
    # The first name that fits no other, and failing that the first that is still free.
    for most in (1, len(offers)):
        for at in np.argsort(-sample.population, kind="stable"):
            segment = int(sample.groups.ids[at])
            free = (
                n for n in offers.get(segment, ()) if fitting[n] <= most and n not in names.values()
            )
            if segment not in names and (name := next(free, None)):
                names[segment] = name
    return names


def _words(rows: Customers, everyone: Customers) -> dict[str, np.ndarray]:
    """Whom each word is true of. "High" and "frequent" are beside `everyone`."""

    def beside(name: str, *quantiles: float) -> list[np.ndarray]:
        return [rows.values[name].to_numpy(), *np.nanquantile(everyone.values[name], quantiles)]

    absent, usual_absence = beside("days_since_last_order", 0.5)
    known_for, longest = beside("days_since_first_order", 1)
    orders, usual, many = beside("orders", 0.5, 0.75)
    spend, low, below, above, high, top = beside("spend", 0.2, 0.4, 0.67, 0.8, 0.9)
    again = everyone.values[everyone.values["orders"] > 1]
    gaps = (again["days_since_first_order"] - again["days_since_last_order"]) / (
        again["orders"] - 1
    )
    lapse = max(LAPSED_DAYS, 2 * gaps.median() if len(gaps) else 0)
    words = {
        "new": known_for <= min(NEW_DAYS, longest / 3),
        "lapsed": absent > lapse,
        "slipping": absent > max(lapse / 2, usual_absence),
        "active": absent <= min(lapse / 2, usual_absence),
        "one-time": orders == 1,
        "frequent": orders >= max(3, many),
        "occasional": (orders > 1) & (orders <= max(3, usual)),
        "repeat": orders > 1,
        "top spenders": spend > top,
        "high spenders": spend > above,
        "low spenders": spend < below,
        "mid spenders": (spend >= low) & (spend <= high),
    }
    if "average_order" in rows.values:
        size, small, large = beside("average_order", 0.4, 0.6)
        words |= {"with large orders": size > large, "with small orders": size < small}
    if "returned_share" in rows.values:
        words["who return most"] = rows.values["returned_share"].to_numpy() > 0.5
    for column in rows.columns:
        if column.reason == Reason.SHARE and column.reading:
            share, typical = beside(column.name, 0.5)
            level = briefly(column.reading.levels[0])
            words[f"(mostly {level})"] = share > max(0.5, float(typical))
    return words


def _proposals(shares: Mapping[str, float]) -> Iterator[str]:
    """From the plainest to the fullest."""
    true = [word for word, share in shares.items() if share >= MOST]
    standing, pace, worth = (
        next((word for word in words if word in true), "") for words in (_STANDING, _PACE, _WORTH)
    )
    noun = worth or ("buyers" if pace else "customers")
    names = [[standing, pace, noun]]
    if standing == "new":
        names = [["new", "customers"], ["new", noun], *names]
    elif pace == "one-time":
        names = [[standing, pace, "buyers"], *names]
    elif worth == "top spenders" or (pace == "repeat" and worth):
        names = [[standing, worth], *names]
    if not standing and "active" in true:
        names.append(["active", *names[0]])
    details = [word for word in true if word.startswith(("with ", "who ", "("))]
    names += [[*name, detail] for detail in details for name in (names[0], names[-1])]
    written = (" ".join(filter(None, name)) for name in names)
    plain = ("customers", "new buyers")
    return iter(dict.fromkeys(text[0].upper() + text[1:] for text in written if text not in plain))
