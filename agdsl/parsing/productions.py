"""The engine's points as plain context-free rules, in lark's terms."""

from collections.abc import Sequence
from itertools import count, islice

from lark.grammar import NonTerminal, Rule

from agdsl import ir
from agdsl.analysis.references import is_constant, local_names, uses
from agdsl.engine.machine import Engine
from agdsl.engine.points import Choice, ChoicePoint, Count, Value
from agdsl.errors import ParseError
from agdsl.parsing.terminals import Token, Words, token_of

# Repetitions up to this count get a rule each. Further ones share a rule, and are counted afterwards.
_COUNTED = 256


class Nonterminal(NonTerminal):
    """The text of a point, or of the rest of a repetition."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, slot: int) -> None:
        super().__init__("phrase")
        self.slot = slot


class Production(Rule):
    """`choice` is the answer to give the engine, and `places` has each symbol's place under the point."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(
        self, head: Nonterminal, body: Sequence[tuple[int, Nonterminal | Token]], choice: int, order: int
    ):
        self.head, self.choice = head, choice
        self.places = [place for place, _ in body]
        self.body = [symbol for _, symbol in body]
        self.slots: list[int] = []
        super().__init__(head, self.body, order)


class Productions:
    """Raises ParseError where the start symbol leads to text that depends on attributes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.all: list[Production] = []
        self._slots = count()  # Each phrase, and each symbol of a production, has a number of its own.
        self._literals: dict[str, Token] = {}
        self._rules: dict[ChoicePoint, Nonterminal] = {}
        self._pending: list[Choice] = []
        self.start = self._rule(engine.graph.start)
        for point in self._pending:
            self._choice(self._rules[point], point, None)

    def _add(self, head: Nonterminal, choice: int, *parts: Sequence[Nonterminal | Token]) -> None:
        body = [(place, symbol) for place, part in enumerate(parts) for symbol in part]
        production = Production(head, body, choice, len(self.all))
        self.all.append(production)
        production.slots += islice(self._slots, len(body))

    def _phrase(self) -> Nonterminal:
        return Nonterminal(next(self._slots))

    def _rule(self, point: Choice) -> Nonterminal:
        if point not in self._rules:
            self._rules[point] = self._phrase()
            self._pending.append(point)
        return self._rules[point]

    def _choice(self, head: Nonterminal, point: Choice, owner: ir.Alternative | None) -> Nonterminal:
        """`owner` is the alternative whose blocks a group sees."""
        possible = [(number, option) for number, option in enumerate(point.options) if option.weight != 0]
        for number, option in possible:
            alternative = option.alternative
            self._check_blocks(alternative)
            parts = [
                self._element(element, option.parts.get(place), owner or alternative)
                for place, element in enumerate(alternative.elements)
            ]
            self._add(head, number, *parts)
        if not possible:
            self._add(head, 0, [Words({})])
        return head

    def _element(
        self, element: ir.Element, point: ChoicePoint | None, owner: ir.Alternative
    ) -> list[Nonterminal | Token]:
        match element, point:
            case ir.Text(text), _:
                return self._literal(text)
            case ir.Computed(code), _:
                return self._literal(self._constant_text(code, owner))
            case ir.Symbol(), Choice() as rule:
                return [self._rule(rule)]
            case ir.Group(), Choice() as group:
                return [self._choice(self._phrase(), group, owner)]
            case _, Value(options=options) if options is not None:
                token, empty = token_of(options)
                head = self._phrase()
                self._add(head, 0, [token])
                for index in empty:
                    self._add(head, index)
                return [head]
            case ir.Repeat(item) as repeat, Choice(options=[*_, again]):
                return [self._open_ended(repeat, self._element(item, again.parts.get(0), owner))]
            case ir.Repeat(item) as repeat, Count(options=range() as counts, item=inner):
                return [self._counted(repeat, counts, self._element(item, inner, owner))]
        shown = "..".join(argument.source for argument in ir.arguments(element))
        kind = {ir.From: "`from {}`", ir.Range: "the range `{}`", ir.Repeat: "the count `~{}`"}[type(element)]
        raise self._refusal(kind.format(shown), element.span.line)

    def _literal(self, text: str) -> list[Nonterminal | Token]:
        return [self._literals.setdefault(text, Words({0: text}))] if text else []

    def _open_ended(self, repeat: ir.Repeat, item: list[Nonterminal | Token]) -> Nonterminal:
        first, more = self._phrase(), self._phrase()
        self._add(more, 0)
        self._add(more, 1, self._literal(repeat.separator) + item, [more])
        if repeat.operator == "*":
            self._add(first, 0)
        self._add(first, int(repeat.operator == "*"), item, [more])
        return first

    def _counted(self, repeat: ir.Repeat, counts: range, item: list[Nonterminal | Token]) -> Nonterminal:
        """A chain of rules. Choice 1 reads an item, at place 0, and the rest, at place 1."""
        most = counts[-1] if counts else 0
        chain = [self._phrase() for _ in range(min(max(most, 1), _COUNTED + 1))]
        for done, head in enumerate(chain):
            if done in counts or done == _COUNTED:
                self._add(head, 0)
            rest = chain[done + 1 : done + 2] or ([head] if most > len(chain) else [])
            read = self._literal(repeat.separator if done else "") + item if most else [Words({})]
            self._add(head, 1, read, rest)
        return chain[0]

    def _constant_text(self, code: ir.Expression, owner: ir.Alternative) -> str:
        if not is_constant(code, local_names(owner)):
            raise self._refusal(f"the f-string {code.source}", code.span.line)
        try:
            return str(self._engine.namespace.evaluate(code))
        except Exception as error:
            raise self._engine.namespace.blame(error) from error

    def _check_blocks(self, alternative: ir.Alternative) -> None:
        for code in ir.code(alternative):
            for ref, access in uses(code):
                if ref.attr in ("text", "texts") and access != "read":
                    raise self._refusal(f"the assignment to <{ref.ref}>.{ref.attr}", ref.lineno)

    def _refusal(self, construct: str, line: int) -> ParseError:
        return ParseError(
            f"{self._engine.grammar.path}:{line}: this grammar cannot parse, "
            f"since {construct} makes its text depend on attributes"
        )
