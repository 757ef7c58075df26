"""`agdsl parse`"""

import click

from agdsl.cli.options import GrammarSource, grammar_argument, json_option, tree_option
from agdsl.cli.output import show


# Unknown options pass, so that a text may start with a minus sign.
@click.command("parse", context_settings={"ignore_unknown_options": True})
@grammar_argument()
@click.argument("text")
@tree_option
@json_option
def command(source: GrammarSource, text: str, with_tree: bool, as_json: bool) -> None:
    """Parse TEXT, and print it with its attributes. A TEXT of - is read from standard input."""
    grammar = source.load()
    if text == "-":
        text = click.get_text_stream("stdin", "utf-8-sig", errors="replace").read()
    derivation = grammar.parse(text)
    show(derivation, with_tree, as_json)
    if not as_json:
        for name, value in derivation.attrs.items():
            click.echo(f"{name} = {value}")
