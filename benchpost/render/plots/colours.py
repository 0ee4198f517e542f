"""Okabe and Ito's colours, which stay apart under the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, RED, SKY, GREY = "#0072B2 #E69F00 #009E73 #D55E00 #56B4E9 #777777".split()
