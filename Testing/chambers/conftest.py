from functools import cache

import pytest

from CardiacMotionLib import register_views, track_speckles
from CardiacMotionLib.phantom import four_chamber_phantom


@pytest.fixture(scope="session")
def follow():
    def follow(view, mask, **options):
        if view.thickness_mm > 1:
            return register_views([view], mask, **options)
        return track_speckles(view, mask=mask, **options)

    return follow


@pytest.fixture(scope="session")
def tracked(follow):
    """The phantom of a kind, and its motion from the labels."""

    @cache
    def tracked(kind):
        phantom = four_chamber_phantom(kind)
        return phantom, follow(phantom.view, phantom.mask())

    return tracked
