"""The settings of the table of each token's neighbours."""

from pydantic import Field

from sparknlp_embed.config.section import Section, Shapes
from sparknlp_embed.config.values import File

MOST_NEIGHBOURS = 1000


class NeighbourSettings(Section):
    """The `neighbours` table that each version holds."""

    shapes = Shapes.NEIGHBOURS

    top: int = Field(default=0, ge=0, le=MOST_NEIGHBOURS)
    """Above 0, each version holds the table `neighbours`, with this many for each token."""
    allowed: File | None = None
    """A file of the only tokens that may be neighbours, one on each line, such as the items in
    stock. Each run reads it anew."""
    cosine: bool = False
    """Rank token lists by cosine, as text is, and not by what predicts the next item."""
