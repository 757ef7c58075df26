"""`agdsl sample`"""

import click

from agdsl.cli.options import GrammarSource, grammar_argument, json_option, tree_option
from agdsl.cli.output import show


@click.command("sample")
@grammar_argument()
@click.option("-n", "count", type=click.IntRange(0), default=1, help="How many.")
@click.option("--seed", type=int, help="For the same output every time.")
@click.option("--max-depth", type=click.IntRange(1), help="The greatest depth, in named rules.")
@tree_option
@json_option
def command(
    source: GrammarSource, count: int, seed: int | None, max_depth: int | None, with_tree: bool, as_json: bool
) -> None:
    """Print random texts that pass the grammar's guards."""
    for derivation in source.load().samples(count, seed, max_depth):
        show(derivation, with_tree, as_json)
