"""`agdsl lsp`"""

from importlib.util import find_spec

import click

from agdsl.errors import missing_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients always pass it
def command() -> None:
    """Serve an editor over standard input and output. It never runs a grammar's Python."""
    if not find_spec("pygls"):
        raise missing_extra("agdsl lsp", "lsp")
    from agdsl.lsp.server import server

    server.start_io()
