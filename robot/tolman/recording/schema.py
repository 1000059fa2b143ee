"""JSON schemas in the subset that Lichtblick and Foxglove parse: each field has one type, given in place."""

from typing import Any

from msgspec import inspect

_PLAIN: dict[type, dict[str, str]] = {
    inspect.BoolType: {"type": "boolean"},
    inspect.IntType: {"type": "integer"},
    inspect.FloatType: {"type": "number"},
    inspect.StrType: {"type": "string"},
    inspect.LiteralType: {"type": "string"},
    inspect.DateTimeType: {"type": "string"},
    inspect.BytesType: {"type": "string", "contentEncoding": "base64"},
}


def schema_of(kind: type) -> dict[str, Any] | None:
    return _described(inspect.type_info(kind))


def _described(kind: inspect.Type) -> dict[str, Any] | None:
    """None for what the subset lacks, such as a list of lists. A viewer then offers no plot of that field."""
    match kind:
        case inspect.StructType():
            fields = {field.name: _described(field.type) for field in kind.fields}
            return {"type": "object", "properties": {name: each for name, each in fields.items() if each}}
        case inspect.UnionType():
            return _described(next(each for each in kind.types if not isinstance(each, inspect.NoneType)))
        case inspect.CollectionType() | inspect.TupleType():
            item = _described(kind.item_types[0] if isinstance(kind, inspect.TupleType) else kind.item_type)
            return {"type": "array", "items": item} if item and item["type"] != "array" else None
    return _PLAIN.get(type(kind))
