"""Names and levels that must come out as plain text."""

DATES = ("2026-01-31", "2026-02-28")
MARKUP = '<img src="x" onerror="window.ran = 1">'
MONEY = r"_spend $\nosuch{$ é"
CJK = "購入金額"
LONG = "W" * 150
LEVELS = ("</script><script>window.ran = 1</script>", 'O\'Brien & "Sons"', "$5 to $10 {{ 7 * 7 }}")


def customer_id(row):
    return f"ZQ-{row:05}"


def report_of(out, date=DATES[-1]):
    return out / "reports" / date / "report.html"
