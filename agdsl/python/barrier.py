"""Rewrites Python so that it tells the journal, `_run_`, of each value that it reads from older state.

State that outlives a veto can be reached only through a *root*: an attribute that was handed down, or a name
that may hold one. So `<x>.log` becomes `_run_.touch(<x>.log)`, which is right whatever is done with it. The
other forms here are shortcuts, such as `_run_.call(<x>.log, "append", 1)`. One that is missing costs time,
never correctness.
"""

import ast
import copy
from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import Any

from agdsl import ir
from agdsl.analysis.names import Code
from agdsl.python.namespace import Namespace

# Built-in functions that only go through their one argument. The first few do not depend on its order.
_SORTERS = ("sorted", "min", "max")
_READERS = (
    *_SORTERS,
    "all",
    "any",
    "dict",
    "enumerate",
    "frozenset",
    "list",
    "reversed",
    "set",
    "str",
    "sum",
    "tuple",
)
_DISPLAYS = (ast.List, ast.Set, ast.Dict, ast.Tuple, ast.ListComp, ast.SetComp, ast.DictComp)
_IN_PLACE = {ast.Add: "__iadd__", ast.BitOr: "__ior__"}


class CopyingTransformer(ast.NodeTransformer):
    """Leaves the trees that it visits as they are, since the IR is shared."""

    def generic_visit(self, node: ast.AST) -> Any:
        clone = copy.copy(node)
        for field, value in ast.iter_fields(clone):
            if isinstance(value, list):
                setattr(clone, field, list(value))
        return super().generic_visit(clone)


class Barrier(CopyingTransformer):
    """A *path* is a root with any fields, items and method calls after it."""

    def __init__(self, namespace: Namespace, code: Code, attributes: set[str], names: Iterable[str]) -> None:
        self._namespace, self._locals = namespace, code.local
        self._attributes, self._names = attributes, set(names)
        self._allows_aliases = not _has_hidden_reads(code)
        while self._allows_aliases and self._aliases(code) - self._names:
            self._names |= self._aliases(code)

    def _aliases(self, code: Code) -> set[str]:
        """The names on either side of an assignment that has a path on the other."""
        found = set()
        for node in code.nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) if self._is_path(value):
                    found.add(name)
                case ast.Assign([target], ast.Name(name)) if self._is_path(target) and name in self._locals:
                    found.add(name)
        return found

    def _is_root(self, node: ast.AST) -> bool:
        if isinstance(node, ir.Ref):
            return node.attr in self._attributes
        return isinstance(node, ast.Name) and node.id in self._names

    def _is_path(self, node: ast.AST) -> bool:
        match node:
            case ast.Attribute(owner, name):
                return not name.startswith("__") and self._is_path(owner)
            case ast.Subscript(owner):
                return self._is_path(owner)
            case ast.Call(ast.Attribute() as method):
                return self._is_path(method)
        return self._is_root(node)

    def unsaved(self, node: ast.expr) -> Any:
        """The value, of which nothing is saved yet if it is that of a path."""
        match node:
            case _ if not self._is_path(node):
                return self.visit(node)
            case ast.Attribute(owner, name):
                return _journal("field", node, self.unsaved(owner), name)
            case ast.Subscript(owner, key):
                return _journal("item", node, self.unsaved(owner), self.visit(key))
            case ast.Call(ast.Attribute(owner, method), arguments):
                call = _journal("call", node, self.unsaved(owner), method, *map(self.visit, arguments))
                return self._with_keywords(call, node)
        return node

    def read(self, how: str, node: ast.expr, *more: Any) -> Any:
        """The value, passed through that method of the journal if it is that of a path."""
        return _journal(how, node, self.unsaved(node), *more) if self._is_path(node) else self.visit(node)

    def truth(self, node: ast.expr) -> Any:
        if isinstance(node, ast.BoolOp):
            return _changed(node, values=[self.truth(value) for value in node.values])
        return self.read("peek", node)

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.pattern):
            return node
        if self._is_path(node) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return self.read("touch", node)
        return self._shortcut(node) or self.generic_visit(node)

    def _shortcut(self, node: Any) -> Any:
        match node:
            case ast.Attribute(owner) | ast.Subscript(owner) if self._is_path(node):
                return self._target(node, "")
            case ast.AugAssign(target, operator, value) if self._is_path(target):
                method = _IN_PLACE.get(type(operator), "__other__")
                if not self._is_root(target):
                    return _changed(node, target=self._target(target, method), value=self.visit(value))
                held = _changed(target, ctx=ast.Load())
                return _changed(node, value=_journal("operand", node, held, method, self.visit(value)))
            case ast.Assign(targets, value) if self._allows_aliases and all(map(self._is_root, targets)):
                return _changed(node, value=self.unsaved(value))
            case ast.Expr(value):
                return _changed(node, value=self.unsaved(value))
            case ast.If() | ast.While() | ast.IfExp() | ir.Require():
                return self._with(node, "test", self.truth(node.test))
            case ast.UnaryOp(ast.Not(), operand):
                return _changed(node, operand=self.truth(operand))
            case ast.For() | ast.comprehension():
                return self._with(node, "iter", self.read("look", node.iter))
            case ast.Starred() | ast.FormattedValue() if self._is_path(node.value):
                is_target = isinstance(getattr(node, "ctx", None), ast.Store)
                return None if is_target else self._with(node, "value", self.read("look", node.value))
            case ast.BinOp(left, _, right) if isinstance(left, _DISPLAYS) or isinstance(right, _DISPLAYS):
                return _changed(node, left=self.read("look", left), right=self.read("look", right))
            case ast.Compare(item, [ast.In() | ast.NotIn() as test], [owner]) if self._is_path(owner):
                found = _journal("contains", node, self.visit(item), self.unsaved(owner))
                return found if isinstance(test, ast.In) else _at(node, ast.UnaryOp(ast.Not(), found))
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [right]):
                return _changed(node, left=self.unsaved(left), comparators=[self.unsaved(right)])
            case ast.Call(ast.Name(name)) if name not in self._locals:
                return self._call(node, name)
        return None

    def _call(self, node: ast.Call, name: str) -> Any:
        if name in self._namespace.names:
            is_own = type(self._namespace.names[name]) is FunctionType
            if is_own and any(map(self._is_path, node.args)):
                return self._with_keywords(
                    _journal("invoke", node, node.func, *map(self.unsaved, node.args)), node
                )
            return None
        match node.args:
            case [ir.Ref() as ref, value] if name == "appendSymbol":
                return _changed(node, args=[ref, self.visit(value)])
            case [source] if self._is_path(source) and name == "choose":
                return _journal("touch", node, _changed(node, args=[self.read("offer", source)]))
            case [source] if self._is_path(source) and name == "len":
                return self.read("length", source)
            case [source] if self._is_path(source) and name in _READERS:
                in_order = name not in _SORTERS or bool(node.keywords)
                return self._with_keywords(_changed(node, args=[self.read("look", source, in_order)]), node)
        return None

    def _with_keywords(self, call: ast.Call, original: ast.Call) -> Any:
        return _changed(call, keywords=[self.visit(keyword) for keyword in original.keywords])

    def _target(self, node: Any, method: str) -> Any:
        return self._with(node, "value", self.read("target", node.value, method))

    def _with(self, node: Any, field: str, done: ast.expr) -> Any:
        """The node with one field that is rewritten already, and the others visited."""
        return _changed(self.generic_visit(_changed(node, **{field: None})), **{field: done})


class JournaledFunctions:
    """Copies of the functions and methods of `python { }`, whose parameters are roots.

    With them, `<x>.stack.push(1)` logs the one change that `push` makes, and need not save the whole stack.
    """

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        nodes = Code(statement for block in namespace.grammar.python for statement in block.body).nodes
        self._definitions = {
            (node.decorator_list[0].lineno if node.decorator_list else node.lineno, node.name): node
            for node in nodes
            if isinstance(node, ast.FunctionDef)
        }
        self._copies: dict[FunctionType, FunctionType | None] = {}

    def __call__(self, function: Any) -> FunctionType | None:
        if type(function) is not FunctionType or function.__globals__ is not self._namespace.names:
            return None
        if function not in self._copies:
            self._copies[function] = None if function.__closure__ else self._copy(function)
        return self._copies[function]

    def _copy(self, function: FunctionType) -> FunctionType | None:
        code = self._compile(function.__code__)
        if code is None:
            return None
        journaled = FunctionType(code, function.__globals__, argdefs=function.__defaults__)
        journaled.__kwdefaults__ = function.__kwdefaults__
        return journaled

    def _compile(self, original: CodeType) -> CodeType | None:
        definition = self._definitions.get((original.co_firstlineno, original.co_name))
        if definition is None or original.co_filename != self._namespace.filename:
            return None
        owner = original.co_qualname.rpartition(".")[0].rpartition(".")[2]
        if owner.isidentifier():
            definition = _Mangler(owner).generic_visit(definition)
        code = Code([definition])
        if _has_hidden_reads(code) or any(_is_mangled(node) for node in code.nodes):
            return None
        parameters = [node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)]
        barrier = Barrier(self._namespace, code, set(), parameters)
        journal = _at(definition, ast.arg("_run_"))
        arguments = _changed(definition.args, posonlyargs=[journal, *definition.args.posonlyargs])
        body = [barrier.visit(statement) for statement in definition.body]
        module = ast.Module([_changed(definition, args=arguments, body=body, decorator_list=[])], [])
        constants: Iterable[CodeType] = compile(module, self._namespace.filename, "exec").co_consts
        return next(code for code in constants if getattr(code, "co_name", "") == definition.name)


class _Mangler(CopyingTransformer):
    """Spells `self.__x` as Python does in a class, since a journaled copy is compiled outside it."""

    def __init__(self, class_name: str) -> None:
        self._prefix = f"_{class_name.lstrip('_')}"

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return _changed(
            self.generic_visit(node), attr=self._prefix + node.attr if _is_mangled(node) else node.attr
        )


def _has_hidden_reads(code: Code) -> bool:
    """Whether a local's value may be reached other than by its name."""
    reflects = any(name.id in ("eval", "exec", "locals", "vars", "super") for name in code.reads)
    return reflects or any(isinstance(node, ast.ClassDef | ast.Global | ast.Match) for node in code.nodes)


def _is_mangled(node: ast.AST) -> bool:
    name = getattr(node, "attr", None) or getattr(node, "id", "")
    return name.startswith("__") and not name.endswith("__")


def _journal(method: str, at: ast.AST, *arguments: Any) -> Any:
    function = _at(at, ast.Attribute(_at(at, ast.Name("_run_", ast.Load())), method, ast.Load()))
    values: list[Any] = [
        value if isinstance(value, ast.AST) else _at(at, ast.Constant(value)) for value in arguments
    ]
    return _at(at, ast.Call(function, values, []))


def _at(place: ast.AST, node: ast.AST) -> Any:
    return ast.copy_location(node, place)


def _changed(node: Any, **fields: Any) -> Any:
    clone = copy.copy(node)
    vars(clone).update(fields)
    return clone
