"""What is known of a model."""

from msgspec import Struct

from lumi_actors.messages.conversation import Price


class Model(Struct, frozen=True, omit_defaults=True):
    """None means that it is not known."""

    id: str
    window: int | None = None  # tokens
    price: Price | None = None
    takes_images: bool | None = None

    def under(self, other: "Model") -> "Model":
        """`other` wins in what it knows."""
        images = self.takes_images if other.takes_images is None else other.takes_images
        return Model(other.id, other.window or self.window, other.price or self.price, images)
