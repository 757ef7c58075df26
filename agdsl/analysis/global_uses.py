"""What the code that runs in a derivation may do to globals. A form that is not listed may do anything."""

import ast
from collections import Counter

from agdsl import ir
from agdsl.analysis.names import Code

_READING_METHODS = ("get", "keys", "values", "items", "index", "count", "copy")
_READING_FUNCTIONS = ("choose", "len", "sorted", "min", "max", "sum", "list", "set", "tuple", "enumerate")
_RUN_LATER = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.GeneratorExp)


class GlobalUses:
    """How the rules, and the functions of `python { }` and of declarations, use names."""

    def __init__(self, grammar: ir.Definition) -> None:
        declared = [declaration.value.tree for declaration in grammar.declarations if declaration.value]
        at_load = Code([*declared, *(statement for block in grammar.python for statement in block.body)])
        helpers = [node for node in at_load.nodes if isinstance(node, _RUN_LATER)]
        alternatives = [alternative for rule in grammar.rules for alternative in rule.alternatives]
        code = Code([*helpers, *(piece for alternative in alternatives for piece in ir.code(alternative))])

        self.memoized: set[tuple[int, str]] = set()  # the line and name of each function that keeps results
        memos: set[ast.AST] = set()
        for helper in helpers:
            if isinstance(helper, ast.FunctionDef):
                uses = _memo_uses(helper) or _lazy_uses(helper)
                memos.update(uses)
                self.memoized.update([(helper.lineno, helper.name)] if uses else [])

        # A whole ARG, such as the `names` of `from names`, is only read as well.
        read = {*code.pieces, *map(_collection_read, code.nodes)}
        names = [node for node in code.nodes if isinstance(node, ast.Name) and node not in memos]
        self.used = {name.id for name in names}
        self.handed_on = {name.id for name in names if name not in read}  # not only their items are taken
        self.assigned = code.declared_global & {name.id for name in names if type(name.ctx) is not ast.Load}
        self.fields = {node.attr for node in code.nodes if isinstance(node, ast.Attribute)}


def _collection_read(node: ast.AST) -> ast.AST | None:
    """The part of the node from which it only takes items."""
    match node:
        case ast.Subscript(collection, _, ast.Load()):
            return collection
        case ast.Compare(_, [ast.In() | ast.NotIn()], [collection]):
            return collection
        case ast.For(iter=collection) | ast.comprehension(iter=collection):
            return collection
        case ast.Attribute(collection, method) if method in _READING_METHODS:
            return collection
        case ast.Call(ast.Name(function), [collection]) if function in _READING_FUNCTIONS:
            return collection
    return None


def _memo_uses(function: ast.FunctionDef) -> list[ast.Name]:
    """Where it has `key in memo`, `memo[key] = …` and `return memo[key]`, and no other use of `memo`."""
    code = Code(function.body)
    returned = [node.value for node in code.nodes if isinstance(node, ast.Return)]
    entries = [node for node in returned if isinstance(node, ast.Subscript)]
    if not entries or not isinstance(entries[0].value, ast.Name):
        return []
    memo, key = entries[0].value.id, entries[0].slice
    entry, forms = ast.unparse(entries[0]), Counter[type]()
    key_names = {name.id for name in Code([key]).reads}
    for node in code.nodes:
        match node:
            case ast.Return(ast.Subscript() as use) | ast.Assign([*_, use]) if ast.unparse(use) == entry:
                forms[type(node)] += 1
            case ast.Compare(item, [ast.In() | ast.NotIn()], [ast.Name(name)]) if name == memo:
                forms[type(node)] += ast.dump(item) == ast.dump(key)
            case ast.Assign([ast.Name(name)], value) if name in key_names:
                key_names |= {read.id for read in Code([value]).reads}
    uses = [node for node in code.nodes if isinstance(node, ast.Name) and node.id == memo]
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    if function.args.defaults:
        parameters.discard(memo)  # as in `def f(n, memo={})`
    return uses if forms[ast.Assign] and forms.total() == len(uses) and parameters <= key_names else []


def _lazy_uses(function: ast.FunctionDef) -> list[ast.Name]:
    """Where it takes no arguments, and begins with `global name` and `if name is None:`."""
    code = Code([function])
    if any(isinstance(node, ast.arg) for node in code.nodes):
        return []
    match function.body[1:] if ast.get_docstring(function) else function.body:
        case [ast.Global([name]), ast.If(test), ast.Return()] if ast.unparse(test) == f"{name} is None":
            return [node for node in code.nodes if isinstance(node, ast.Name) and node.id == name]
    return []
