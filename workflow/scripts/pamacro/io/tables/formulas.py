"""Columns derived by arithmetic. A formula is parsed and walked; it is never run as code."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np

from pamacro.errors import InputError
from pamacro.features import Array

OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
FUNCTIONS = {"log": np.log, "sqrt": np.sqrt}


def evaluate(formula: str, column: Callable[[str], Array], place: str) -> Array:
    """NaN where a column that it uses is missing. `column` gives a column's values by name."""
    used = []

    def walk(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) | ast.Constant(value=str(name)):
                used.append(column(name))
                return used[-1]
            case ast.Constant(value=int(number) | float(number)):
                return float(number)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -walk(operand)
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
                return OPERATORS[type(operator)](walk(left), walk(right))
            case ast.Call(func=ast.Name(id=name), args=[argument]) if name in FUNCTIONS:
                return FUNCTIONS[name](walk(argument))
        raise SyntaxError

    try:
        with np.errstate(all="ignore"):
            values = walk(ast.parse(formula.strip(), mode="eval").body)
    except SyntaxError:
        used = []
    if not used:
        raise InputError(
            f"{place}: {formula!r} is not a formula of columns, numbers, + - * / **, log and sqrt."
        )
    absent = np.isnan(used).any(axis=0)
    return np.where(absent, np.nan, np.where(np.isfinite(values), values, np.inf))
