"""Koza's artificial ant on the Santa Fe trail: 89 pellets on a grid that wraps round."""

GRAMMAR = """
<code> ::= <line> | <line> <code>
<line> ::= "[" <code> "|" <code> "]" | <action>  # if there is food ahead, the first; otherwise the second
<action> ::= "L" | "R" | "M"                     # left, right, move
"""
STEPS = 600
SIDE = 32
# The columns that have a pellet, row by row. The ant starts at the top left, facing east.
TRAIL = """
1 2 3, 3, 3 25 26 27, 3 24 29, 3 24 29, 3 4 5 6 8 9 10 11 12 21 22, 12 29, 12 20, 12 20, 12 20 29,
20, 12, 12 29, 12 20, 12 20 26 27 28, 17 23, , 12, 12 16 24, 12 16 27, 12 16, 12 16, 12 26, 12 23, 3
4 7 8 9 10 11 16, 1 16, 1 16, 1 8 9 10 11 12 13 14, 1 7, 7, 2 3 4 5
"""
PELLETS = {row * SIDE + int(column) for row, line in enumerate(TRAIL.split(",")) for column in line.split()}
AHEAD = [
    [(row + down) % SIDE * SIDE + (column + right) % SIDE for row in range(SIDE) for column in range(SIDE)]
    for down, right in [(0, 1), (1, 0), (0, -1), (-1, 0)]  # east, south, west, north
]


def compiled(text):
    """The first instruction. Each is (letter, the next, the next without food), and None ends a pass."""
    following, pending = None, []
    for letter in reversed(text):
        if letter == "]":
            pending.append(following)
        elif letter == "|":
            following, pending[-1] = pending[-1], following
        elif letter == "[":
            following = ("?", following, pending.pop())
        else:
            following = (letter, following, None)
    return following


def pellets_left(derivation):
    first = instruction = compiled(derivation.text)
    food, seen = set(PELLETS), set()
    square = heading = steps = 0
    while steps < STEPS:
        letter, instruction, otherwise = instruction
        if letter == "?":
            if AHEAD[heading][square] not in food:
                instruction = otherwise
            continue
        steps += 1
        if letter == "M":
            square = AHEAD[heading][square]
            food.discard(square)
        else:
            heading = (heading + (1 if letter == "R" else -1)) % 4
        if instruction is None:
            state = square, heading, len(food)
            if state in seen:  # The ant goes round in circles, and will eat no more.
                break
            seen.add(state)
            instruction = first
    return len(food)
