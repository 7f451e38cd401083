"""The colours and the blank figure that every plot starts from."""

from io import BytesIO
from itertools import cycle, islice

from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.text import Text

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
BLACK = "#000000"
GREY = "#8C8C8C"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, YELLOW, BLACK)
DIVERGING = "RdBu_r"  # a colour map for values around zero
SEQUENTIAL = "Blues"  # and one for values from zero up


def class_colours(count: int) -> list[str]:
    """A colour for each of `count` classes; the palette repeats after eight."""
    return list(islice(cycle(PALETTE), count))


class PlainFigure(Figure):
    """A figure that shows itself in a notebook without pyplot, and never reads its text as TeX."""

    def draw(self, renderer: RendererBase) -> None:
        # Matplotlib itself writes the ticks of a logarithmic axis as mathematics.
        powers = {text for axis in self.findobj(Axis) if axis.get_scale() != "linear" for text in _tick_texts(axis)}
        for text in self.findobj(Text):
            if text not in powers:
                text.set(parse_math=False, usetex=False)
        super().draw(renderer)

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def _tick_texts(axis: Axis) -> list[Text]:
    return [text for text in axis.findobj(Text) if text is not axis.label]


def new_figure(width: float = 6.0, height: float = 4.5) -> Figure:
    """An empty figure of this size in inches, laid out automatically and unknown to pyplot."""
    return PlainFigure(figsize=(width, height), dpi=120, layout="constrained")
