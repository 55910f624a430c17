"""Python source reduced to its meaning, in a form that is the same on every version of Python."""

import ast
from functools import cache


@cache
def canonical(source: bytes) -> bytes:
    """The syntax tree without docstrings. `ast.dump` and `ast.unparse` both change between versions."""
    return _text(ast.parse(source)).encode()


def _text(item: object) -> str:
    if isinstance(item, list):
        return "".join(map(_text, item))
    if not isinstance(item, ast.AST):
        return f"{item!a},"
    if isinstance(item, ast.Constant):
        return f"{item.value!a},"
    if isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant):
        return ""
    if isinstance(item, ast.JoinedStr):
        # Versions differ in where they split the text of an f-string, so it is taken one character at a time.
        parts = (list(str(part.value)) if isinstance(part, ast.Constant) else part for part in item.values)
        return f"f({_text(list(parts))})"
    # Later versions add fields, which are empty or zero in code that the oldest version can run.
    fields = [f"{name}={text}" for name in item._fields if (value := getattr(item, name)) and (text := _text(value))]
    return f"{type(item).__name__}({''.join(sorted(fields))})"
