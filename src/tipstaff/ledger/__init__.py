"""The store: chained records and transactions.

Each organisation has one gapless sequence of records, and each record's keyed hash covers the one before it.
Every change goes through `Store.write`, which hands a function that organisation's `Book` inside a transaction.
"""
