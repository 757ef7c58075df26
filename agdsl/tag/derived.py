"""Derives elementary trees from rules: auxiliary trees for each simple cycle, and initial trees.

Small choices, such as that of an operator, are spelt out, with a tree for each. All else is left as slots,
which keeps the trees few, and their language that of the rules wherever the limits below cut in.
"""

from collections import deque
from collections.abc import Iterator

from attrs import evolve

from agdsl import ir
from agdsl.analysis.trees import Address
from agdsl.engine.plans import Plan, below
from agdsl.engine.points import Choice, ChoiceGraph, ChoicePoint, Count, Value, modulus
from agdsl.tag.elementary import ElementaryTree, Path

MOST_TREES = 512  # auxiliary ones, shared evenly among the recursive symbols
MOST_VARIANTS = 16  # of one cycle, or of the initial trees
MOST_PARTS = 40  # in one tree
MOST_VALUES = 8  # a range or `from` with more stays open
EFFORT = 100_000  # steps of the search for cycles, shared in the same way

Choices = dict[Path, tuple[ChoicePoint, int]]  # a tree in the making; parents come before their children


def derived(graph: ChoiceGraph) -> list[ElementaryTree]:
    recursive = [point for point in _reachable(graph) if point.cycle and point.name]
    share = max(2, MOST_TREES // max(len(recursive), 1))
    auxiliary: list[tuple[Choices, Path]] = []
    covered: set[int] = set()  # alternatives of the start symbol that adjunction gives in full
    for point in recursive:
        cycles = _cycles(point, share, EFFORT // len(recursive))
        for spine, foot in cycles:
            variants, complete = _spelt(spine, foot, min(MOST_VARIANTS, share // len(cycles)))
            auxiliary += [(choices, foot) for choices in variants]
            if point is graph.start and complete and len(foot) == 1:
                covered.add(spine[()][1])
    initial = _initial(graph.start, covered)
    trees = [_tree(f"alpha{n}", graph.start, choices) for n, choices in enumerate(initial, 1)]
    for n, (choices, foot) in enumerate(auxiliary, 1):
        root, _ = choices[()]
        trees.append(_tree(f"beta{n}", root, choices, foot))
    return trees


def _reachable(graph: ChoiceGraph) -> list[ChoicePoint]:
    found: list[ChoicePoint] = [graph.start]
    seen = set(found)
    for point in found:
        fresh = [child for child in dict.fromkeys(point.children()) if child not in seen]
        seen.update(fresh)
        found += fresh
    return found


def _initial(start: Choice, covered: set[int]) -> list[Choices]:
    """The empty tree among them is one slot, which stands for what cannot be listed."""
    wanted = [choice for choice in _open(start) if choice not in covered]
    if not 0 < len(wanted) <= MOST_VARIANTS:
        return [{}]
    spelt = [_spelt({(): (start, choice)}, None, MOST_VARIANTS // len(wanted)) for choice in wanted]
    listed = [choices for variants, _ in spelt for choices in variants]
    return listed if all(complete for _, complete in spelt) else [*listed, {}]


def _open(point: ChoicePoint) -> list[int]:
    """The choices that a tree can spell out at a point, which for a repetition are its first few."""
    if isinstance(point, Choice):
        return [at for at, option in enumerate(point.options) if option.weight != 0]
    if isinstance(point, Count):
        return [at for at, count in enumerate((point.options or ())[:MOST_VALUES]) if count <= MOST_PARTS]
    assert isinstance(point, Value)
    size = modulus(point)
    if point.options is None or size > MOST_VALUES:
        return []
    return list(range(size)) if all(str(point.options[at]) for at in range(size)) else []


def _cycles(root: ChoicePoint, most: int, effort: int) -> list[tuple[Choices, Path]]:
    """The ways from a symbol down to itself that pass no point twice, shortest first, each with its foot."""
    found: list[tuple[Choices, Path]] = []
    pending: deque[tuple[Choices, Path, ChoicePoint]] = deque([({}, (), root)])
    while pending and effort > 0:
        above, path, point = pending.popleft()
        passed = {point, *(ancestor for ancestor, _ in above.values())}
        for choice in _open(point):
            effort -= 1
            for place, child in below(point, choice).items():
                if child is root:
                    found.append((above | {path: (point, choice)}, (*path, place)))
                elif child.cycle == root.cycle and child not in passed and len(above) < MOST_PARTS // 2:
                    pending.append((above | {path: (point, choice)}, (*path, place), child))
            if len(found) >= most:
                return found[:most]
            if isinstance(point, Count) and below(point, choice):
                break  # More repetitions add nothing that a slot cannot.
    return found


def _spelt(choices: Choices, foot: Path | None, room: int) -> tuple[list[Choices], bool]:
    """At most `room` ways to go on from these choices, and whether they leave nothing out."""
    gaps = [
        ((*path, place), child)
        for path, (point, choice) in choices.items()
        for place, child in below(point, choice).items()
        if (*path, place) not in choices and (*path, place) != foot
    ]
    complete = True
    # A tree has no way to write a group or a repetition, so those must be spelt out, and come first.
    needed = [(path, point) for path, point in gaps if not _may_be_slot(point)]
    if needed:
        path, point = needed[0]
        options = _open(point)
        if not options or len(choices) >= MOST_PARTS:
            return [], False
        if point.cycle or len(options) > room or (isinstance(point, Count) and len(options) < modulus(point)):
            least = min(options, key=lambda choice: sum(part.size for part in below(point, choice).values()))
            options, complete = [least], False
    else:
        small = [(len(_open(point)), path, point) for path, point in gaps if _worth_spelling(point, room)]
        if not small or len(choices) >= MOST_PARTS // 2:
            return [choices], True
        _, path, point = min(small, key=lambda gap: gap[0])
        options = _open(point)
    ways = [_spelt(choices | {path: (point, choice)}, foot, room // len(options)) for choice in options]
    spelt = [variant for variants, _ in ways for variant in variants]
    return spelt, complete and all(whole for _, whole in ways)


def _may_be_slot(point: ChoicePoint) -> bool:
    return bool(point.name) or isinstance(point, Value)


def _worth_spelling(point: ChoicePoint, room: int) -> bool:
    if point.cycle or (isinstance(point, Choice) and (point.weights is None or len(point.options) > room)):
        return False
    return 0 < len(_open(point)) <= room and all(map(_may_be_slot, point.children()))


def _tree(name: str, root: ChoicePoint, choices: Choices, foot: Path | None = None) -> ElementaryTree:
    parts = {path: Plan(point, choice) for path, (point, choice) in choices.items()}
    for path, part in parts.items():
        if path:
            parts[path[:-1]].children[path[-1]] = part
    paths: dict[Address, Path] = {}

    def node(symbol: str, path: Path, address: Address) -> ir.TreeNode:
        paths[address] = path
        if path not in parts:
            return ir.TreeNode(symbol, foot=path == foot)
        return ir.TreeNode(
            symbol,
            tuple(
                node(leaf.name, at, (*address, position)) if isinstance(leaf, ir.Symbol) else leaf
                for position, (leaf, at) in enumerate(_sequence(parts[path], path))
            ),
        )

    written = ir.Tree("initial" if foot is None else "auxiliary", name, node(root.name or "", (), ()))
    return ElementaryTree(written, parts.get(()), paths)


def _sequence(part: Plan, path: Path) -> Iterator[tuple[ir.Element, Path]]:
    """The symbols and leaves of the alternative that a part chose."""
    assert isinstance(part.point, Choice)
    for place, element in enumerate(part.point.options[part.choice].alternative.elements):
        yield from _flat(element, part.children.get(place), (*path, place))


def _flat(element: ir.Element, part: Plan | None, path: Path) -> Iterator[tuple[ir.Element, Path]]:
    if part is None or isinstance(element, ir.Symbol):
        yield evolve(element, label=None), path
    elif isinstance(part.point, Value):
        assert part.point.options is not None
        yield ir.Text(str(part.point.options[part.choice])), path
    elif isinstance(element, ir.Repeat):
        for number, (item, at) in enumerate(_items(part, path)):
            if number and element.separator:
                yield ir.Text(element.separator), at
            yield from _flat(element.item, item, at)
    else:
        yield from _sequence(part, path)


def _items(part: Plan, path: Path) -> Iterator[tuple[Plan | None, Path]]:
    if isinstance(part.point, Count):
        assert part.point.options
        yield from ((part.children.get(at), (*path, at)) for at in range(part.point.options[part.choice]))
    while isinstance(part.point, Choice) and 1 in part.children:
        yield part.children.get(0), (*path, 0)
        part, path = part.children[1], (*path, 1)
