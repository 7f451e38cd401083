"""Draw the images in docs/images from the bundled leukemia data."""

from pathlib import Path

import fewgenes as fg
from fewgenes.report.style import new_figure

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def main() -> None:
    IMAGES.mkdir(exist_ok=True)
    data = fg.datasets.leukemia()
    result, figure = fg.scan(data, max_size=3), new_figure(13, 4.8)
    places = figure.add_gridspec(1, 3, width_ratios=[3, 4, 4.6])
    for size in (1, 2, 3):
        result.plot(
            result.best(size), axes=figure.add_subplot(places[size - 1], projection="3d" if size == 3 else None)
        )
    figure.savefig(IMAGES / "panels.png", dpi=90)

    # Labels that mean nothing: every other one of the B-cell samples.
    b_cells = data.X[data.samples["subtype"] == "B-cell ALL"]
    chance = fg.permutation_test(b_cells, [at % 2 for at in range(len(b_cells))])
    chance.plot(2).savefig(IMAGES / "null.png", dpi=90)


if __name__ == "__main__":
    main()
