"""`agdsl trees`"""

import click

from agdsl.cli.options import GrammarSource, grammar_argument


@click.command("trees")
@grammar_argument()
def command(source: GrammarSource) -> None:
    """Print a grammar's elementary trees, as declarations to paste after its rules and edit.

    They are those that the file declares, or else the ones that AntTAG and TAG3P derive from its rules.
    """
    # As bytes, since a .agr file is UTF-8 whatever the terminal's encoding is.
    click.echo(str(source.load().tag).encode(errors="backslashreplace"))
