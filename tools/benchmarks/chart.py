"""The chart of the page: each speed-up in its tables, beside its target."""

import re

from matplotlib import rc_context
from matplotlib.figure import Figure

COLOURS = {"met": "#2a78b5", "missed": "#d9822b"}


def draw(sections, path):
    """`sections` holds the Markdown of each by name."""
    # A row that compares with a peer ends in its speed-up, its target and its result.
    row = re.compile(r"^\| ([^|]+) \|.* ([\d.,]+) \| ≥ ([\d.]+) \| (met|missed) \|$", re.MULTILINE)
    bars = [
        (f"{name}: {work}", float(ratio.replace(",", "")), float(target), result)
        for name, text in sections.items()
        if "| speed-up | target | result |" in text
        for work, ratio, target, result in row.findall(text)
    ]
    if not bars:
        return
    labels, ratios, targets, results = zip(*bars, strict=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "agdsl", "font.size": 9}):
        figure = Figure((8, 1 + 0.24 * len(bars)), layout="constrained")
        axes = figure.subplots()
        widths = [ratio - 1 for ratio in ratios]
        axes.barh(labels, widths, left=1, height=0.65, color=[COLOURS[result] for result in results])
        axes.plot(targets, labels, "k|", markersize=12)
        axes.axvline(1, color="grey", linewidth=0.8)
        for label, ratio, result in zip(labels, ratios, results, strict=True):
            axes.text(1.01, label, f"{ratio:g} × {result}", transform=axes.get_yaxis_transform(), va="center")
        axes.set(xscale="log", ylim=(len(bars) - 0.4, -0.6))
        axes.set_xlabel("times as fast; the tick is the target")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("")
        axes.spines[["top", "right", "left"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})
