"""What a wall from a few clicks can be told."""

from dataclasses import dataclass

from ..model.settings import Settings, setting


@dataclass(frozen=True)
class WallSettings(Settings):
    thickness_mm: float = setting(
        9.0, "The wall's thickness. It thins to 70% of this at the apex.", unit="mm", limits=(0.2, 30.0)
    )
