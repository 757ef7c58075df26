"""`agdsl examples`"""

from pathlib import Path

import click

from agdsl import examples


@click.command("examples")
@click.argument("name", required=False)
@click.argument("destination", type=click.Path(path_type=Path), default=".")
def command(name: str | None, destination: Path) -> None:
    """List the shipped grammars, or copy one to DESTINATION (by default, this folder)."""
    if name is None:
        shipped = examples.shipped()
        width = max(map(len, shipped))
        for example, path in shipped.items():
            first = path.read_text(encoding="utf-8").partition("\n")[0]
            click.echo(f"{example:{width}}  {first.lstrip('# ')}")
        return
    origin = examples.example_path(name)
    target = destination / origin.name if destination.is_dir() else destination
    with target.open("xb") as file:  # never over the user's own work
        file.write(origin.read_bytes())
    click.echo(target)
