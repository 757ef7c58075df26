"""Lark's LR automaton for a grammar, with every conflict kept."""

from typing import Any

from lark.common import ParserConf
from lark.grammar import NonTerminal, Rule
from lark.parsers.lalr_analysis import LALR_Analyzer

from agdsl.analysis import graph
from agdsl.parsing.productions import Nonterminal, Production, Productions
from agdsl.parsing.terminals import Token


class State:
    """A state of the LALR automaton, with its conflicts kept."""

    def __init__(self) -> None:
        self.shifts: dict[Token, State] = {}
        self.gotos: dict[Nonterminal, State] = {}
        self.reductions: list[Production] = []
        self.accepts = False
        # Where all that the state can do is to finish a right-recursive production.
        self.tail: Production | None = None


class Automaton:
    """The LALR states that lark computes for the productions."""

    def __init__(self, productions: Productions) -> None:
        root = Rule(NonTerminal("start"), [productions.start])
        analysis: Any = LALR_Analyzer(ParserConf([root, *productions.all], {}, ["start"]))
        analysis.compute_lr0_states()
        states = {items: State() for items in analysis.lr0_itemsets}
        right_recursive = _right_recursive(productions.all)
        for items, state in states.items():
            for symbol, target in items.transitions.items():
                (state.shifts if symbol.is_term else state.gotos)[symbol] = states[target]
            finished = [item.rule for item in items.closure if item.is_satisfied]
            state.reductions = [rule for rule in finished if isinstance(rule, Production)]
            state.accepts = any(rule is root for rule in finished)
            if len(items.closure) == 1 and finished and finished[0] in right_recursive:
                state.tail = finished[0]
        self.start = states[analysis.lr0_start_states["start"]]
        self.phrase, self.productions = productions.start, productions.all
        self.tokens = {token for state in states.values() for token in state.shifts}
        self.follow: dict[Nonterminal, set[Token]] = analysis.FOLLOW


def _right_recursive(productions: list[Production]) -> set[Production]:
    ends = [(production, production.body[-1]) for production in productions if production.body]
    edges: dict[Nonterminal | Token, list[Nonterminal | Token]] = {end: [] for _, end in ends}
    for production, end in ends:
        edges.setdefault(production.head, []).append(end)
    cycle = {symbol: number for number, members in enumerate(graph.components(edges)) for symbol in members}
    return {production for production, end in ends if cycle[production.head] == cycle[end]}
