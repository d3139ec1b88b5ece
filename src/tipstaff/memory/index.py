"""Which notes hold each term, as bitmaps in ordinary rows, so that one search serves every database.

A shelf numbers its notes from 0, and a term's bitmap has those notes' bits set. Terms and shelves are stored as keyed
hashes, so the index holds no word of any note.
"""

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from tipstaff.ledger.chain import Signer
from tipstaff.ledger.database import Sql
from tipstaff.memory.identity import Shelf

BLOCK_BITS = 1 << 14
"""A bitmap is stored in pieces, so that adding a note rewrites little."""
_CHUNK = 500

# Small numbers stand for properties that are searched like terms.
GRADES = 20
"""Terms 0 to 20 are confidences, in steps of a twentieth."""
EVERY, ALWAYS = GRADES + 1, GRADES + 2


def grade(confidence: float) -> int:
    return int(confidence * GRADES + 1e-9)


class Keys:
    def __init__(self, signer: Signer) -> None:
        secret = signer.fingerprint("memory index")
        self._keyed = hashlib.blake2b(key=bytes.fromhex(secret), digest_size=16)

    def shelf(self, shelf: Shelf) -> str:
        return self._hash(json.dumps(shelf)).hex()

    def term(self, term: str) -> int:
        return int.from_bytes(self._hash(term)[:7]) + (1 << 56)

    def _hash(self, text: str) -> bytes:
        keyed = self._keyed.copy()
        keyed.update(text.encode())
        return keyed.digest()


def mark(sql: Sql, org: str, shelf: str, notes: Iterable[tuple[int, Collection[int]]], present: bool) -> None:
    """Sets or clears the bits of some notes, each given as its slot and its terms."""
    blocks: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for slot, terms in notes:
        masks, bit = blocks[slot // BLOCK_BITS], 1 << slot % BLOCK_BITS
        for term in terms:
            masks[term] |= bit
    for block, masks in blocks.items():
        place = (org, shelf, block)
        query = "SELECT term, bits FROM note_terms WHERE org = ? AND shelf = ? AND block = ? AND term IN ({})"
        old = {term: _unpack(bits) for term, bits in among(sql, query, place, list(masks))}
        new = {term: old.get(term, 0) | mask if present else old.get(term, 0) & ~mask for term, mask in masks.items()}
        sql.executemany(
            "INSERT INTO note_terms (org, shelf, block, term, notes, bits) VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (org, shelf, term, block) DO UPDATE SET notes = excluded.notes, bits = excluded.bits",
            [(*place, term, bits.bit_count(), _pack(bits)) for term, bits in sorted(new.items()) if bits],
        )
        sql.executemany(
            "DELETE FROM note_terms WHERE org = ? AND shelf = ? AND block = ? AND term = ?",
            [(*place, term) for term, bits in new.items() if not bits],
        )


def counts(sql: Sql, org: str, shelf: str, terms: Sequence[int]) -> dict[int, int]:
    """How many notes hold each term. A term that none holds is left out."""
    query = "SELECT term, SUM(notes) FROM note_terms WHERE org = ? AND shelf = ? AND term IN ({}) GROUP BY term"
    return {term: int(count) for term, count in among(sql, query, (org, shelf), terms)}


def bitmaps(sql: Sql, org: str, shelf: str, terms: Sequence[int]) -> dict[int, bytes]:
    """Little-endian, and as short as their highest bit allows."""
    query = "SELECT term, block, bits FROM note_terms WHERE org = ? AND shelf = ? AND term IN ({}) ORDER BY term, block"
    found: dict[int, bytes] = {}
    for term, block, bits in among(sql, query, (org, shelf), terms):
        found[term] = found.get(term, b"").ljust(block * BLOCK_BITS // 8, b"\0") + zlib.decompress(bits, -9)
    return found


def among(sql: Sql, query: str, leading: Sequence[object], values: Sequence[int]) -> list[tuple[Any, ...]]:
    """Runs a query whose `{}` stands for a list of values, which may be longer than a statement can take."""
    chunks = (values[start : start + _CHUNK] for start in range(0, len(values), _CHUNK))
    return [
        row for chunk in chunks for row in sql.execute(query.format(",".join("?" * len(chunk))), (*leading, *chunk))
    ]


def _pack(bits: int) -> bytes:
    level = 1 if bits.bit_count() < BLOCK_BITS // 40 else 0  # A full one shrinks little, and is slow to expand.
    packer = zlib.compressobj(level, wbits=-9, memLevel=3, strategy=zlib.Z_RLE)
    return packer.compress(bits.to_bytes((bits.bit_length() + 7) // 8, "little")) + packer.flush()


def _unpack(stored: bytes) -> int:
    return int.from_bytes(zlib.decompress(stored, -9), "little")
