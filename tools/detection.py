"""Plants one fault at a time in the shipped grammars, and counts how many `agdsl check` finds.

A fault is found where the check gives an error or a warning. Every place that a kind of fault fits is used.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator

from agdsl import examples, ir
from agdsl.checks import check_source
from agdsl.checks.registry import Facts

Edit = tuple[str, int, int, str]  # the kind of fault, the offsets of what it replaces, and the new text


def edits(facts: Facts) -> Iterator[Edit]:
    source, text = facts.source, facts.source.text

    def edges(part: object) -> tuple[int, int]:
        span = facts.span(part)
        starts = source.line_starts
        return starts[span.line - 1] + span.column - 1, starts[span.end_line - 1] + span.end_column - 1

    for rule in facts.grammar.rules:
        sign, end = text.index("::=", edges(rule)[1]), edges(rule.alternatives[-1])[1]
        yield "`=` for `::=`", sign, sign + 3, "="
        yield "stray `\\|`", end, end, " |"
        yield "rule deleted", edges(rule)[0], end, ""
        yield "rule defined twice", end, end, f'\n<{rule.name}> ::= "x"'
        for before, after in zip(rule.alternatives, rule.alternatives[1:], strict=False):
            yield "`\\|` left out", edges(before)[1], edges(after)[0], " "
            yield "alternative deleted", edges(before)[0], edges(after)[0], ""
            yield "alternative repeated", end, end, " | " + text[slice(*edges(before))]
    for element in facts.elements:
        start, end = edges(element)
        if isinstance(element, ir.Symbol):
            yield "symbol misspelt", end - 1, end - 1, "x"
        elif isinstance(element, ir.Text) and not element.label:
            yield "quotes left out", start, end, text[start + 1 : end - 1]
            yield "curly quotes", start, end, f"“{text[start + 1 : end - 1]}”"
            yield "string left open", end - 1, end, ""
        elif isinstance(element, ir.Range) and not element.label:
            yield "range reversed", start, end, f"{element.high.source}..{element.low.source}"
        if element.label:
            yield "label left out", start, text.index("=", start) + 1, ""
    for declaration in facts.grammar.declarations:
        start, end = edges(declaration)
        end = edges(declaration.value)[1] if declaration.value else end
        if declaration.kind != "option":
            yield "declaration deleted", text.rfind("\n", 0, start) + 1, end, ""
    for _, alternative, sites in facts.productions:
        for site in sites:
            end = edges(site.ref)[1]
            if text.endswith(f">.{site.ref.attr}", 0, end):
                yield "attribute misspelt", end, end, "x"
        for block in filter(None, (alternative.block, alternative.after)):
            yield "block left open", edges(block)[1] - 1, edges(block)[1], ""
            for statement in block.body:
                if isinstance(statement, ir.Link):
                    yield "link deleted", *edges(statement), "pass"
                elif re.match(r"<\S+>\.\w+ = ", text[slice(*edges(statement))]):
                    yield "assignment deleted", *edges(statement), "pass"
    for name in (name for code in facts.code for name in code.reads):
        end = edges(name)[1]
        if text.endswith(name.id, 0, end):
            yield "Python name misspelt", end, end, "x"


def complaints(text: str) -> int:
    _, findings = check_source(text)
    return sum(finding.severity != "note" for finding in findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="plant every tenth fault")
    parser.add_argument("--missed", action="store_true", help="list the faults that were not found")
    arguments = parser.parse_args()
    planted, found, alarms = Counter[str](), Counter[str](), 0
    paths = [path for path in examples.shipped().values() if path.suffix == ".agr"]
    for path in paths:
        text = path.read_text("utf-8")
        facts, _ = check_source(text)
        alarms += complaints(text)
        for kind, start, end, new in list(edits(facts))[:: 10 if arguments.quick else 1]:
            noticed = complaints(text[:start] + new + text[end:]) > 0
            planted[kind] += 1
            found[kind] += noticed
            if arguments.missed and not noticed:
                print(f"{path.name}:{facts.source.position(start)[0]}: {kind}: {text[start:end]!r:.70}")
    print("| fault | planted | found |\n|---|---|---|")
    for kind in sorted(planted, key=lambda kind: (-found[kind] / planted[kind], kind)):
        print(f"| {kind} | {planted[kind]} | {found[kind] / planted[kind]:.0%} |")
    print(f"| all | {planted.total()} | {found.total() / planted.total():.1%} |")
    print(f"\n{len(paths)} grammars; {alarms} errors or warnings before any fault was planted.")


if __name__ == "__main__":
    main()
