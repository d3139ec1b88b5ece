"""The store's database on PostgreSQL, shared by the processes of many machines.

The driver is psycopg2, since every command pays for importing it, and psycopg 3 alone takes as long as a whole command.
"""
