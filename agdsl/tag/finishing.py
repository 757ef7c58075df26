"""Runs the guards and blocks over a derived tree, and has the rules derive its slots."""

from contextlib import suppress

from agdsl.engine import values
from agdsl.engine.points import Choice
from agdsl.engine.runtime import VETOED, Invalid
from agdsl.engine.trace import Chooser, Step
from agdsl.tag.elementary import Part


class Finisher:
    def __init__(self, root: Part | None, slots: Chooser) -> None:
        self._root, self._slots = root, slots

    def choose(self, step: Step) -> int:
        above: Part | None = step.parent.plan
        part = above.children.get(step.place) if above else None if step.index else self._root
        if part is not None:
            if not step.failures and (choice := _allowed(part, step)) is not None:
                step.plan = part
                return choice
            if part.fixed:
                raise Invalid(f"{VETOED} a guard at or below line {step.point.span.line}")
        step.plan = None
        return self._slots.choose(step)


def _allowed(part: Part, step: Step) -> int | None:
    if type(step.point) is Choice:
        if step.options[part.choice]:
            return part.choice
        return next((choice for choice in part.alike if step.options[choice]), None)
    # Options that depend on attributes may have become fewer.
    return part.choice % step.size if part.text is None else _index(part.text, step.options)


def _index(text: str, options: values.Options) -> int | None:
    with suppress(ValueError, TypeError):
        if isinstance(options, values.Reals):
            return options.index(float(text)) if options.low <= float(text) <= options.high else None
        if isinstance(options, values.Characters):
            return index if 0 <= (index := options.index(text)) < options.size else None
        if isinstance(options, range):
            return options.index(int(text))
        return [str(option) for option in options].index(text)
    return None
