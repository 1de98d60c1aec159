RATES = {"SAVE10": 10, "SPRING25": 25}
EXPIRES = {"SPRING25": "2026-04-30"}


def apply_discount(total_cents, code):
    percent = RATES[code.strip().upper()]
    return total_cents - total_cents * percent // 100


def is_expired(code, today):
    return EXPIRES[code] < today
