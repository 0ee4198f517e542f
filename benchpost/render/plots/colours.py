"""Okabe and Ito's colours, which stay apart under the common kinds of colour blindness."""

BLUE, ORANGE, GREEN, RED, SKY, GREY = "#0072B2 #E69F00 #009E73 #D55E00 #56B4E9 #777777".split()

_MARKS = {"better": (BLUE, "^"), "worse": (RED, "v"), "equivalent": (GREEN, "s")}


def mark_of(verdict: str) -> tuple[str, str]:
    """Return a colour and a marker, each of which tells the verdict without the other."""
    return _MARKS.get(verdict, (GREY, "o" if verdict == "inconclusive" else "X"))
