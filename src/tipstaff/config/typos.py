"""Finds the unknown key or word in a table, which msgspec reports without the table's name or a suggestion."""

from collections.abc import Iterator

from msgspec import inspect

from tipstaff.config.errors import nearest


def typos(value: object, expected: inspect.Type, path: str = "") -> Iterator[str]:
    match expected, value:
        case inspect.Metadata(type=inner), _:
            yield from typos(value, inner, path)
        case inspect.UnionType(types=options), _:
            for option in options:
                yield from typos(value, option, path)
        case inspect.StructType(fields=fields), dict():
            known = {field.encode_name: field.type for field in fields}
            for key, item in value.items():
                if key in known:
                    yield from typos(item, known[key], _join(path, key))
                else:
                    yield f"unknown key `{_join(path, key)}`{nearest(key, known)}"
        case inspect.DictType(value_type=inner), dict():
            for key, item in value.items():
                yield from typos(item, inner, _join(path, key))
        case inspect.CollectionType(item_type=inner), list():
            for index, item in enumerate(value):
                yield from typos(item, inner, f"{path}[{index}]")
        case inspect.LiteralType(values=words), str() if value not in words:
            yield f"`{path}` cannot be `{value}`{nearest(value, map(str, words))}"
        case inspect.FloatType() | inspect.IntType(), str():
            yield f"`{path}` must be a number, without quotes or units"


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key
