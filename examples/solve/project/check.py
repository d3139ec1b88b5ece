import sys

import shop

RESULTS = {"total": (shop.total([2, 3]), 5), "discount": (shop.discount(200, 10), 180)}
got, wanted = RESULTS[sys.argv[1]]
if got != wanted:
    sys.exit(f"{sys.argv[1]} gave {got}, not {wanted}")
