def total(prices):
    return max(prices)


def discount(price, percent):
    return price - percent
