"""Formula text to postfix steps, in compiled code, since Python would take ten times as long as scoring does.

This reads the usual spellings only. It declines all else, and `formula.parse` then reads it or explains it.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types

from agdsl.formula.operators import COMPARISON, INFIX, MODULES, OPERATORS, PREFIX, TABLE
from agdsl.regression.kernel.compiling import array_of, cached, helper

MAX_STEPS = 10_000
MAX_CONSTANTS = 64
COLUMN, NUMBER, CONSTANT, BRACKET = -1, -2, -3, -4  # codes beside the operators' places in the table
STEP = np.dtype(
    [
        *[(name, np.int32) for name in ("code", "depth", "a", "b", "c")],  # a, b and c are earlier steps
        ("index", np.int32),  # of a column or constant
        ("number", np.float64),
        ("address", np.int64),  # of the values, while the formula runs
        ("nudged", np.int64),  # and of the values when one constant has moved a little
    ]
)

_UNKNOWN, _SPACE, _DIGIT, _VALUE, _OPEN, _PREFIX, _INFIX, _COMMA, _CLOSE, _END = range(10)


class _Word(NamedTuple):
    """What a spelling means."""

    kind: int
    code: int = 0
    arity: int = 0
    precedence: int = 0
    number: int = 0  # of a column or constant
    size: int = 1  # what it adds to the formula's


_WORD = np.dtype([(name, np.int64) for name in _Word._fields])
_POWER, _SUM = INFIX["**"][1], INFIX["+"][1]
_NEGATE = TABLE.index(OPERATORS["neg"])

# Python's own conversion: exact, and blind to the locale. It needs the GIL, so the reader holds it.
_to_double: Any = types.ExternalFunction(
    "PyOS_string_to_double", types.float64(types.uintp, types.uintp, types.intp)
)


@lru_cache(maxsize=4)  # a problem has a kernel for each of its samples
def vocabulary(names: tuple[str, ...], overridden: frozenset[str]) -> tuple[Any, Any]:
    """A trie of bytes, and each node's word. Node 0 is the root before a value, and node 1 after one."""

    def word(kind: int, name: str, precedence: int = 0) -> _Word:
        return _Word(kind, TABLE.index(OPERATORS[name]), OPERATORS[name].arity, precedence)

    spaces = dict.fromkeys(" \t\n", _Word(_SPACE, size=0))
    before = spaces | {"+": _Word(_SPACE, size=0), "(": _Word(_OPEN, BRACKET, arity=1, size=0)}
    before |= {point + digit: _Word(_DIGIT, NUMBER) for digit in "0123456789" for point in ("", ".")}
    before |= {"-": word(_PREFIX, *PREFIX["-"])._replace(size=0), "~": word(_PREFIX, *PREFIX["~"])}
    before |= {f"c[{index}]": _Word(_VALUE, CONSTANT, number=index) for index in range(MAX_CONSTANTS)}
    for name, operator in OPERATORS.items():
        for spelling in {name, *(f"{module}.{name}" for module in MODULES)}.difference(overridden):
            if operator.arity:
                before[f"{spelling}("] = word(_OPEN, name)
            else:
                before[spelling] = word(_VALUE, name)
    for index, name in enumerate(names):
        for spelling in (name, f"x[{index}]", f"x[:, {index}]", f"x[:,{index}]"):
            before[spelling] = _Word(_VALUE, COLUMN, number=index)
    after = spaces | {",": _Word(_COMMA, size=0), ")": _Word(_CLOSE, size=0), "\0": _Word(_END, size=0)}
    after |= {symbol: word(_INFIX, *meaning) for symbol, meaning in INFIX.items()}

    edges: dict[tuple[int, int], int] = {}
    meanings = {}
    for root, words in enumerate((before, after)):
        for spelling, meaning in words.items():
            node = root
            for byte in spelling.encode():
                node = edges.setdefault((node, byte), len(edges) + 2)
            meanings[node] = meaning
    trie, table = np.zeros((len(edges) + 2, 256), np.int32), np.zeros(len(edges) + 2, _WORD)
    trie[tuple(zip(*edges, strict=True))] = list(edges.values())
    table[list(meanings)] = list(meanings.values())
    return trie, table


@helper
def _longest(text: Any, position: Any, node: Any, trie: Any, words: Any, stop: Any) -> int:
    """The node of the longest word at `position`, or 0. Its end goes into `stop[0]`."""
    found = 0
    while position < len(text):
        node = trie[node, text[position]]
        if not node:
            break
        position += 1
        if words[node].kind:
            found, stop[0] = node, position
    return found


_INTEGERS = array_of(np.int64)
_VOCABULARY = array_of(np.int32, 2), array_of(_WORD)
_RESULTS = array_of(STEP), _INTEGERS, _INTEGERS


@cached((array_of(np.uint8, readonly=True), *_VOCABULARY, types.boolean, *_RESULTS, array_of(np.int64, 2)))
def read(
    text: Any, trie: Any, words: Any, split: bool, steps: Any, ends: Any, sizes: Any, scratch: Any
) -> Any:
    """Read formulas that each end in a zero byte. Formula i gets the steps up to `ends[i]`; none if declined.

    With `split`, a sum outside all brackets is not added up, and its terms stay on the stack.
    `sizes[i]` becomes its size, or 0 if it is declined. Returns the most steps that any has.
    """
    pending, commas, stack, stop = scratch[0], scratch[1], scratch[2], scratch[3]
    position = used = longest = np.int64(0)
    for formula in range(len(ends)):
        count = waiting = depth = root = size = np.int64(0)
        kind = _SPACE
        while kind not in (_UNKNOWN, _END):
            node, start = _longest(text, position, root, trie, words, stop), position
            word, position = words[node], stop[0]
            kind = word.kind
            size += word.size
            if count + waiting + 2 > MAX_STEPS:
                kind = _UNKNOWN
            elif kind in (_OPEN, _PREFIX):
                pending[waiting], commas[waiting] = node, 0
                waiting += 1
            elif kind in (_DIGIT, _VALUE):
                step = steps[used + count]
                step.code, step.index, step.depth = word.code, word.number, depth
                step.a = step.b = step.c = stack[depth] = count
                if kind == _DIGIT:
                    step.number = _to_double(text[start:].ctypes.data, stop.ctypes.data, 0)
                    position = stop[0] - np.int64(text.ctypes.data)
                count, depth, root = count + 1, depth + 1, np.int64(1)
            elif kind >= _INFIX:
                # Emit what binds at least as tightly, and then the function that a bracket closes.
                least = word.precedence + (word.precedence == _POWER)
                closing = kind == _CLOSE
                while waiting and (kind != _CLOSE or closing):
                    top = words[pending[waiting - 1]]
                    if top.kind == _OPEN and closing and commas[waiting - 1] + 1 == top.arity:
                        closing = False
                    elif top.kind == _OPEN or top.precedence < least:
                        break
                    elif top.precedence == COMPARISON == least:
                        kind = _UNKNOWN
                    waiting -= 1
                    if top.code == _NEGATE and steps[used + count - 1].code == NUMBER:
                        steps[used + count - 1].number *= -1
                    elif top.code != BRACKET:
                        step, depth = steps[used + count], depth - top.arity + 1
                        step.code, step.depth = top.code, depth - 1
                        step.a, step.c = stack[depth - 1], stack[depth + top.arity - 2]
                        step.b = stack[depth] if top.arity > 1 else step.a
                        stack[depth - 1] = count
                        count += 1
                outside = split and kind == _INFIX and not waiting
                unbalanced = closing or (kind == _END and waiting) or (kind == _COMMA and not waiting)
                if unbalanced or (outside and word.precedence < _SUM):  # then the terms were not a sum's
                    kind = _UNKNOWN
                elif kind == _COMMA:
                    commas[waiting - 1] += 1
                elif kind == _INFIX and not (outside and word.precedence == _SUM):
                    pending[waiting] = node
                    waiting += 1
                root = np.int64(kind == _CLOSE)
        if kind == _END:
            used, longest = used + count, max(longest, count)
        else:
            position, size = start, np.int64(0)
            while text[position]:
                position += 1
            position += 1
        ends[formula], sizes[formula] = used, size
    return longest
