"""Python that will fail, do nothing, or make one genome map in several ways."""

import ast
from collections.abc import Iterator

from agdsl import ir
from agdsl.analysis.names import BUILT_IN, Globals, assigned, bound, dotted, imports, reads
from agdsl.analysis.sites import mutations
from agdsl.checks.registry import Facts, Finding, check

_CLOCKS = {"time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime"}
_SEEDABLE = ("Random", "RandomState", "default_rng", "Generator", "PCG64", "SeedSequence", "seed")
_ADVICE = {
    "rng": "`rng` exists only in a `param`; in a rule, use `choose`, `from` or a range",
    **dict.fromkeys(
        ("choose", "appendSymbol"), "it exists only in a rule: call it there, and pass the result"
    ),
    **dict.fromkeys(("Interval", "Unit"), "import it from `agdsl.lib` in `python { }`"),
}


@check("warning")
def undefined_name(facts: Facts) -> Iterator[Finding]:
    """A Python name is not built in, a param, set in `python { }`, or set by this alternative.

    Bad:
        <root> ::= n=1..9 f"={sqrt(<n>.value)}"
    Good:
        python { from math import sqrt }
        <root> ::= n=1..9 f"={sqrt(<n>.value)}"
    """
    if facts.globals.open:
        return
    everywhere = facts.globals.names | BUILT_IN | facts.lost
    scopes = [([code], bound([code])) for block in facts.grammar.python for code in block.body]
    for declared in facts.grammar.declarations:
        if declared.value and declared.kind != "option":
            code = [declared.value.tree]
            scopes.append((code, bound(code) | ({"rng"} if declared.kind == "param" else set())))
    for _, alternative, _ in facts.productions:
        guards = [guard.tree for guard in (alternative.when, alternative.weight) if guard]
        for code in filter(None, (guards, list(ir.code(alternative)))):
            scopes.append((code, bound(code) | {"choose", "appendSymbol"}))
    for code, local in scopes:
        for name in reads(code):
            if name.id not in local and name.id not in everywhere:
                yield Finding(name, f"`{name.id}` is not defined", _advice(facts, name.id, local))


def _advice(facts: Facts, name: str, local: set[str]) -> str:
    if name in facts.set_names:
        return f"an attribute is written `<ref>.{name}`"
    close = _ADVICE.get(name) or facts.suggest(name, {*local, *facts.globals.names, *BUILT_IN})
    return close or "import or define it in `python { }`, or make it a `param`"


@check("warning")
def unrepeatable(facts: Facts) -> Iterator[Finding]:
    """Code takes values from `random`, the clock or the like, so one genome no longer has one meaning.

    Bad:
        python { import random }
        <n> ::= f"{random.choice([2, 3, 5])}"
    Good:
        <n> ::= f"{choose([2, 3, 5])}"
    """
    world = facts.globals
    for code, local in _mapping_code(facts):
        for node, name in _chancy(code, local, world):
            help = "take it from the codons with `choose`, `from` or a range; a `param` may use `rng`"
            yield Finding(node, f"`{name}` makes a genome map differently each time", help)
    at_load = [code for code in facts.preamble() if not isinstance(code, ast.FunctionDef | ast.ClassDef)]
    calls = (node for code in at_load for node in ast.walk(code) if isinstance(node, ast.Call))
    if not any(call.args and (dotted(call.func) or "").endswith("seed") for call in calls):
        for node, name in _chancy(at_load, set(world.generators), world):
            help = "use `rng` in a `param`: it is seeded by the load seed"
            yield Finding(node, f"`{name}` makes the grammar differ each time it is loaded", help)


def _chancy(code: list[ast.AST], local: set[str], world: Globals) -> Iterator[tuple[ast.AST, str]]:
    own = imports(code)
    for node in (node for piece in code for node in ast.walk(piece) if isinstance(node, ast.Call)):
        name = dotted(node.func) or ""
        head, dot, rest = name.partition(".")
        origin = own.get(head) or (world.imports.get(head) if head not in local else None)
        if (
            (head in world.generators and head not in local)
            or (origin and _varies(f"{origin}{dot}{rest}", bool(node.args or node.keywords)))
            or (name == "input" and name not in local | world.names)
        ):
            yield node.func, name


def _varies(name: str, has_arguments: bool) -> bool:
    module, _, function = name.rpartition(".")
    if module in ("random", "numpy.random"):
        return not (has_arguments and function in _SEEDABLE)
    if module == "time":
        return function.removesuffix("_ns") in _CLOCKS or (function.endswith("time") and not has_arguments)
    if module.startswith("datetime"):
        return function in ("now", "utcnow", "today")
    return module == "secrets" or name in ("os.urandom", "os.getpid", "uuid.uuid1", "uuid.uuid4")


def _mapping_code(facts: Facts) -> Iterator[tuple[list[ast.AST], set[str]]]:
    """The code of each alternative, and of each helper that one uses, with its local names."""
    rules = [code for each in facts.productions if (code := list(ir.code(each.alternative)))]
    helpers = facts.globals.used_by([piece for code in rules for piece in code])
    for code in (*rules, *([each] for each in helpers)):
        declared = (node.names for piece in code for node in ast.walk(piece) if isinstance(node, ast.Global))
        yield code, bound(code).difference(*declared)


@check("warning")
def changes_global(facts: Facts) -> Iterator[Finding]:
    """Code changes a param or a global. No veto undoes that, and the next derivation sees it.

    A helper that stores entries in a global dict is taken to be caching, and is not reported.

    Bad:
        param seen = []
        <s> ::= n=0..9 { seen.append(<n>.value) }
    Good:
        shared seen = []
        <s> ::= n=0..9 { <s>.seen.append(<n>.value) }
    """
    world, params = facts.globals, facts.grammar.declared("param")
    help = "keep what changes in a `shared` attribute, of which each derivation has its own copy"
    for code, local in _mapping_code(facts):
        in_helper = code[0] in world.helpers.values()
        for owner, change in (found for piece in code for found in mutations(piece)):
            caches = in_helper and (isinstance(change, ast.Subscript) or "setdefault" in ast.dump(change))
            if (
                isinstance(owner, ast.Name)
                and owner.id in world.values
                and owner.id not in local
                and not caches
            ):
                yield Finding(change, f"this changes `{owner.id}`, which outlives the derivation", help)
        if in_helper:
            for node in (node for node in ast.walk(code[0]) if isinstance(node, ast.Global)):
                yield Finding(
                    node, f"this helper changes `{node.names[0]}`, which outlives the derivation", help
                )
            continue
        settled = set()
        for target, reads_itself in assigned(code):
            if target.id not in settled and (
                target.id in params or (target.id in world.values and reads_itself)
            ):
                message = f"a block cannot change `{target.id}`: assigning to it makes a local of that name"
                yield Finding(target, message, help)
            settled.add(target.id)


@check("warning")
def no_effect(facts: Facts) -> Iterator[Finding]:
    """A statement is a comparison whose result is dropped. `<-` links only from attribute to attribute.

    Bad:
        <s> ::= n=0..9 { <n>.value > 3 }
    Good:
        <s> ::= n=0..9 { require <n>.value > 3 }
    """
    for _, alternative, _ in facts.productions:
        for node in (node for code in ir.code(alternative) for node in ast.walk(code)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Compare):
                help = (
                    "write `require` before a test, `=` to set a value, or `<a>.x <- <b>.y` to share a cell"
                )
                yield Finding(node, "this comparison has no effect", help)
