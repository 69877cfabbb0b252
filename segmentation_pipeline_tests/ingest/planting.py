"""Invented personal details of many kinds."""

import hashlib

import numpy as np
from faker import Faker


def planted(rows):
    fake, random = Faker("en_US"), np.random.default_rng(0)
    fake.seed_instance(0)

    def each(make, different=rows):
        return np.array([make() for _ in range(different)], object)[np.arange(rows) % different]

    def digits(count):
        return "".join(map(str, random.integers(10, size=count)))

    return {
        "emails": each(fake.safe_email),
        "full names": each(fake.name),
        "households' names": each(fake.name, rows // 3),
        "surnames": each(fake.last_name, 30),
        "formatted phones": each(lambda: f"(212) 555-{digits(4)}"),
        "phones as numbers": each(lambda: int(f"9{digits(9)}")),
        "phones of several lengths": each(
            lambda: int(random.choice(["49151", "336"]) + digits(8)[:8])
        ),
        "shared phones": each(lambda: f"07{digits(9)}", rows // 4),
        "sparse phones": np.where(np.arange(rows) % 40, None, each(lambda: f"13{digits(9)}")),
        "national ids": each(lambda: int(f"1{digits(8)}")),
        "grouped national ids": each(lambda: f"{digits(3)}.{digits(3)}.{digits(3)}-{digits(2)}"),
        "lettered national ids": each(lambda: f"{digits(8)}K"),
        "cards": each(lambda: fake.credit_card_number("visa16")),
        "masked cards": each(lambda: f"**** **** **** {digits(4)}", 12),
        "ibans": each(fake.iban),
        "password hashes": each(lambda: "$2b$12$" + fake.pystr(53, 53)),
        "bare hashes": each(lambda: hashlib.sha256(digits(9).encode()).hexdigest()),
        "ip addresses": each(fake.ipv4_private, 15),
        "ipv6 addresses": each(fake.ipv6, 15),
        "streets": each(lambda: f"{random.integers(1, 99)} {fake.last_name()} Road", 25),
        "remarks": np.where(np.arange(rows) % 50, None, each(lambda: f"Ask for {fake.name()}")),
    }
