"""`agdsl parse`"""

import click

from agdsl.cli.options import GrammarSource, grammar_argument, json_option, tree_option
from agdsl.cli.output import show
from agdsl.engine.derivation import Derivation
from agdsl.errors import ParseError
from agdsl.grammar import Grammar


# Unknown options pass, so that a text may start with a minus sign.
@click.command("parse", context_settings={"ignore_unknown_options": True})
@grammar_argument()
@click.argument("text")
@tree_option
@json_option
def command(source: GrammarSource, text: str, with_tree: bool, as_json: bool) -> None:
    """Parse TEXT, and print it with its attributes. A TEXT of - is read from standard input."""
    grammar = source.load()
    derivation = _parse_input(grammar) if text == "-" else grammar.parse(text)
    show(derivation, with_tree, as_json)
    if not as_json:
        for name, value in derivation.attrs.items():
            click.echo(f"{name} = {value}")


def _parse_input(grammar: Grammar) -> Derivation:
    """The line break that ends a file is dropped, unless the grammar reads it."""
    with click.open_file("-", encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read()
    try:
        return grammar.parse(text)
    except ParseError as error:
        if text[error.position :] != "\n":
            raise
    return grammar.parse(text[:-1])
