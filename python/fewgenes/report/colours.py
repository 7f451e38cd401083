"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness, and some greys."""

BLUE = "#0072B2"
VERMILION = "#D55E00"
GREEN = "#009E73"
ORANGE = "#E69F00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
YELLOW = "#F0E442"
BLACK = "#000000"
SILVER = "#BDBDBD"
GREY = "#8C8C8C"
SLATE = "#444444"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, YELLOW, BLACK)
DIVERGING = "RdBu_r"  # a colour map for values around zero
SEQUENTIAL = "Blues"  # and one for values from zero up
