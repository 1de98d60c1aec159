from shop.discount import apply_discount, is_expired

assert apply_discount(1000, "save10") == 900
assert not is_expired("SAVE10", "2026-05-14")
print("ok")
