"""The two plots, as SVG.  Each has its own white ground, to suit dark pages too."""

import math
from dataclasses import dataclass
from html import escape

from .figures import Points, duration

# Told apart with any kind of colour vision.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#555555"]
_WIDTH = 840

Curves = dict[str, dict[str, Points]]


def _text(x: float, y: float, text: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {style}>{escape(text)}</text>'


def _line(points: Points, colour: str, style: str = "") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'


def _page(title: str, height: float, parts: list[str]) -> str:
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}"'
        f' viewBox="0 0 {_WIDTH} {height:.0f}"'
        ' font-family="sans-serif" font-size="12" fill="#222">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{_WIDTH}" height="{height:.0f}" rx="8" fill="#fff"/>',
        _text(20, 28, title, style='font-size="16" font-weight="bold"'),
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


def _count(value: float) -> str:
    for suffix, size in (("M", 1e6), ("k", 1e3)):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


@dataclass
class _Axes:
    """Both are logarithmic; a value below an axis is drawn at its end."""

    left: float
    top: float
    width: float
    height: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def place(self, x: float, y: float) -> tuple[float, float]:
        across, up = (
            math.log(max(value, low) / low, high / low)
            for value, (low, high) in ((x, self.x_range), (y, self.y_range))
        )
        return self.left + across * self.width, self.top + (1 - up) * self.height

    def line(self, points: Points, colour: str, style: str = "") -> str:
        return _line([self.place(x, y) for x, y in points], colour, style)

    def grid(self, x_ticks: list[float], y_ticks: dict[float, str]) -> list[str]:
        parts = []
        for x in x_ticks:
            parts.append(self.line([(x, y) for y in self.y_range], "#e2e2e2"))
            parts.append(
                _text(self.place(x, 0)[0], self.top + self.height + 16, _count(x), "middle")
            )
        for y, label in y_ticks.items():
            parts.append(self.line([(x, y) for x in self.x_range], "#e2e2e2"))
            parts.append(_text(self.left - 6, self.place(0, y)[1] + 4, label, "end"))
        return parts


def rank_error(curves: Curves) -> str:
    """A small panel for each distribution."""
    columns, step_x, step_y = 4, 192, 150
    colours = {"worst": _COLOURS[1], "mean": _COLOURS[0]}
    y_ticks = {1e-3: "≤ 0.001%", 1e-2: "0.01%", 0.1: "0.1%", 1: "1%"}
    every = [point for lines in curves.values() for point in lines["worst"]]
    x_range = (1, max(1e6, *(x for x, _ in every)))
    y_range = (1e-3, max(1, *(y for _, y in every)))
    parts = [
        _text(_WIDTH - 130 + 60 * n, 28, name, style=f'fill="{colour}" font-weight="bold"')
        for n, (name, colour) in enumerate(colours.items())
    ]
    for n, (name, lines) in enumerate(curves.items()):
        row, column = divmod(n, columns)
        axes = _Axes(78 + column * step_x, 68 + row * step_y, 166, 100, x_range, y_range)
        size = min(11, 270 / len(name))
        style = f'font-size="{size:.1f}" font-weight="bold"'
        parts.append(_text(axes.left, axes.top - 8, name, style=style))
        parts += axes.grid(
            [1, 1e2, 1e4, 1e6], {y: "" if column else label for y, label in y_ticks.items()}
        )
        parts += [
            axes.line(lines[kind], colour, 'stroke-width="1.8"') for kind, colour in colours.items()
        ]
    height = 68 + math.ceil(len(curves) / columns) * step_y
    parts.append(_text(_WIDTH / 2, height - 12, "true rank", "middle"))
    return _page("Rank error along the board", height, parts)


def rank_time(lines: dict[str, Points]) -> str:
    """Seconds for one round trip against rows, a line for each peer."""
    sizes = sorted({x for points in lines.values() for x, _ in points})
    powers = [math.log10(y) for points in lines.values() for _, y in points]
    decades = [
        10.0**power for power in range(math.floor(min(powers)), math.ceil(max(powers)) + 1)
    ]
    axes = _Axes(78, 52, 500, 320, (sizes[0], sizes[-1]), (decades[0], decades[-1]))
    parts = axes.grid(sizes, {y: duration(y * 1.0001) for y in decades})
    label_y = 0.0
    for name in sorted(lines, key=lambda name: -lines[name][-1][1]):
        points, colour = lines[name], _COLOURS[list(lines).index(name)]
        parts.append(axes.line(points, colour, 'stroke-width="2.2"'))
        end_x, end_y = axes.place(*points[-1])
        label_y = max(end_y + 4, label_y + 16)  # lines that end together get a row each
        label = f"{name}: {duration(points[-1][1])}"
        parts.append(_text(end_x + 10, label_y, label, style=f'fill="{colour}" font-weight="bold"'))
    parts.append(_text(axes.left + axes.width / 2, 408, "rows in the table", "middle"))
    return _page("Time for one rank, with the round trip", 422, parts)
