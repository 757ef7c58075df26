"""Derives elementary trees from rules: auxiliary trees for each simple cycle, and initial trees.

Small choices, such as that of an operator, are spelt out, with a tree for each. All else is left as slots,
which keeps the trees few, and their language that of the rules wherever the limits below cut in.
"""

from collections import deque
from collections.abc import Iterator

from attrs import evolve

from agdsl import ir
from agdsl.analysis.trees import Address
from agdsl.engine import values
from agdsl.engine.sites import Choice, Count, Site, Skeleton, Value
from agdsl.tag.elementary import ElementaryTree, Part, Path, below

MOST_TREES = 512  # auxiliary ones, shared evenly among the recursive symbols
MOST_VARIANTS = 16  # of one cycle, or of the initial trees
MOST_PARTS = 40  # in one tree
MOST_VALUES = 8  # a range or `from` with more stays open
EFFORT = 100_000  # steps of the search for cycles, shared in the same way

Choices = dict[Path, tuple[Site, int]]  # a tree in the making; parents come before their children


def derived(skeleton: Skeleton) -> list[ElementaryTree]:
    recursive = [site for site in _reachable(skeleton) if site.cycle and site.name]
    share = max(2, MOST_TREES // max(len(recursive), 1))
    auxiliary: list[tuple[Choices, Path]] = []
    covered: set[int] = set()  # alternatives of the start symbol that adjunction gives in full
    for site in recursive:
        cycles = _cycles(site, share, EFFORT // len(recursive))
        for spine, foot in cycles:
            variants, complete = _spelt(spine, foot, min(MOST_VARIANTS, share // len(cycles)))
            auxiliary += [(choices, foot) for choices in variants]
            if site is skeleton.start and complete and len(foot) == 1:
                covered.add(spine[()][1])
    return [
        *(
            _tree(f"alpha{n}", skeleton.start, each)
            for n, each in enumerate(_initial(skeleton.start, covered), 1)
        ),
        *(_tree(f"beta{n}", each[()][0], each, foot) for n, (each, foot) in enumerate(auxiliary, 1)),
    ]


def _reachable(skeleton: Skeleton) -> list[Site]:
    found: list[Site] = [skeleton.start]
    seen = set(found)
    for site in found:
        fresh = [child for child in dict.fromkeys(site.children()) if child not in seen]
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


def _open(site: Site) -> list[int]:
    """The choices that a tree can spell out at a site, which for a repetition are its first few."""
    if isinstance(site, Choice):
        return [at for at, option in enumerate(site.options) if option.weight != 0]
    if isinstance(site, Count):
        return [at for at, count in enumerate((site.options or ())[:MOST_VALUES]) if count <= MOST_PARTS]
    assert isinstance(site, Value)
    if site.options is None or (size := values.size_of(site.options)) > MOST_VALUES:
        return []
    return list(range(size)) if all(str(site.options[at]) for at in range(size)) else []


def _cycles(root: Site, most: int, effort: int) -> list[tuple[Choices, Path]]:
    """The ways from a symbol down to itself that pass no site twice, shortest first, each with its foot."""
    found: list[tuple[Choices, Path]] = []
    pending: deque[tuple[Choices, Path, Site]] = deque([({}, (), root)])
    while pending and effort > 0:
        above, path, site = pending.popleft()
        passed = {site, *(each for each, _ in above.values())}
        for choice in _open(site):
            effort -= 1
            for place, child in below(site, choice).items():
                if child is root:
                    found.append((above | {path: (site, choice)}, (*path, place)))
                elif child.cycle == root.cycle and child not in passed and len(above) < MOST_PARTS // 2:
                    pending.append((above | {path: (site, choice)}, (*path, place), child))
            if len(found) >= most:
                return found[:most]
            if isinstance(site, Count) and below(site, choice):
                break  # More repetitions add nothing that a slot cannot.
    return found


def _spelt(choices: Choices, foot: Path | None, room: int) -> tuple[list[Choices], bool]:
    """At most `room` ways to go on from these choices, and whether they leave nothing out."""
    gaps = [
        (at, child)
        for path, (site, choice) in choices.items()
        for place, child in below(site, choice).items()
        if (at := (*path, place)) not in choices and at != foot
    ]
    complete = True
    # A tree has no way to write a group or a repetition, so those must be spelt out, and come first.
    if needed := [gap for gap in gaps if not _may_be_slot(gap[1])]:
        path, site = needed[0]
        options = _open(site)
        if not options or len(choices) >= MOST_PARTS:
            return [], False
        if (
            site.cycle
            or len(options) > room
            or (isinstance(site, Count) and len(options) < len(site.options or ()))
        ):
            least = min(options, key=lambda choice: sum(each.size for each in below(site, choice).values()))
            options, complete = [least], False
    else:
        small = [(len(_open(site)), path, site) for path, site in gaps if _worth_spelling(site, room)]
        if not small or len(choices) >= MOST_PARTS // 2:
            return [choices], True
        _, path, site = min(small, key=lambda each: each[0])
        options = _open(site)
    ways = [_spelt(choices | {path: (site, choice)}, foot, room // len(options)) for choice in options]
    return [each for variants, _ in ways for each in variants], complete and all(whole for _, whole in ways)


def _may_be_slot(site: Site) -> bool:
    return bool(site.name) or isinstance(site, Value)


def _worth_spelling(site: Site, room: int) -> bool:
    if site.cycle or (isinstance(site, Choice) and (site.weights is None or len(site.options) > room)):
        return False
    return 0 < len(_open(site)) <= room and all(map(_may_be_slot, site.children()))


def _tree(name: str, root: Site, choices: Choices, foot: Path | None = None) -> ElementaryTree:
    parts = {path: Part(site, choice) for path, (site, choice) in choices.items()}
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
                node(each.name, at, (*address, position)) if isinstance(each, ir.Symbol) else each
                for position, (each, at) in enumerate(_sequence(parts[path], path))
            ),
        )

    written = ir.Tree("initial" if foot is None else "auxiliary", name, node(root.name or "", (), ()))
    return ElementaryTree(written, parts.get(()), paths)


def _sequence(part: Part, path: Path) -> Iterator[tuple[ir.Element, Path]]:
    """The symbols and leaves of the alternative that a part chose."""
    assert isinstance(part.site, Choice)
    for place, element in enumerate(part.site.options[part.choice].alternative.elements):
        yield from _flat(element, part.children.get(place), (*path, place))


def _flat(element: ir.Element, part: Part | None, path: Path) -> Iterator[tuple[ir.Element, Path]]:
    if part is None or isinstance(element, ir.Symbol):
        yield evolve(element, label=None), path
    elif isinstance(part.site, Value):
        assert part.site.options is not None
        yield ir.Text(str(part.site.options[part.choice])), path
    elif isinstance(element, ir.Repeat):
        for number, (item, at) in enumerate(_items(part, path)):
            if number and element.separator:
                yield ir.Text(element.separator), at
            yield from _flat(element.item, item, at)
    else:
        yield from _sequence(part, path)


def _items(part: Part, path: Path) -> Iterator[tuple[Part | None, Path]]:
    if isinstance(part.site, Count):
        assert part.site.options
        yield from ((part.children.get(at), (*path, at)) for at in range(part.site.options[part.choice]))
    while isinstance(part.site, Choice) and 1 in part.children:
        yield part.children.get(0), (*path, 0)
        part, path = part.children[1], (*path, 1)
