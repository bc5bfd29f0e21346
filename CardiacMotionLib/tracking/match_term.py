"""A term made of the patches' matches, whichever measure compares them."""

import numpy as np
from scipy import sparse

from .jacobians import cofactors
from .matching import Matches, Measure
from .problem import Problem
from .solver import Quadratic

_LEAST_VOLUME = 0.2  # det F; keeps F⁻¹ finite near a fold


class MatchTerm:
    """Σ over pairs of steps and patches of ½ p δᵀHδ + bᵀδ; see `Matches`. Each round matches anew."""

    def __init__(self, problem: Problem, measure: Measure) -> None:
        assert problem.warp is not None
        self.name, self._measure = measure.name, measure
        self._warp, self._reference = problem.warp, problem.reference
        self._directions = problem.directions.astype(np.float32)
        self._weight = np.float32(1 / problem.settings.stiffness)
        self.matches: Matches | None = None
        """The last that were made."""

    def match(self, weights: np.ndarray) -> tuple[Matches, np.ndarray]:
        sampled, gradients = self._warp.sample(weights)
        self.matches = Matches.of(self._warp.views, sampled, self._reference, self._measure)
        return self.matches, gradients

    def near(self, weights: np.ndarray) -> Quadratic:
        warp, (matches, gradients) = self._warp, self.match(weights)
        precision = matches.precision * self._weight
        adjugates, volumes = cofactors(np.ascontiguousarray(gradients.transpose(2, 3, 0, 1)))
        # A displacement u moves the match by F⁻¹u in the reference frame; this is that map's transpose.
        to_frame = np.tensordot(self._directions, adjugates / np.maximum(volumes, _LEAST_VOLUME), 1)
        count = len(matches.pairs)
        signs = np.tile(np.array([-1, 1], np.float32), count)
        starts = np.arange(0, 2 * count + 1, 2)
        differences = sparse.csr_array((signs, matches.pairs.ravel(), starts), (count, warp.steps))

        def gathered(by_pair: np.ndarray | list[np.ndarray]) -> np.ndarray:
            by_step = np.array([differences.T @ each for each in by_pair])
            return warp.gather(np.einsum("ijtn,jtn->itn", to_frame, by_step))

        def curvature(change: np.ndarray) -> np.ndarray:
            moves = np.einsum("ijtn,itn->jtn", to_frame, warp.displace(change))
            pulls = np.einsum("ijn,jtn->itn", matches.structure, moves)
            return gathered([precision * (differences @ each) for each in pulls])

        by_pair = precision.mean(axis=1)
        by_patch = precision.sum(axis=0) / (by_pair.sum() + 1e-12) * np.trace(matches.structure) / 3
        return Quadratic(
            cost=0.0,  # the matches say how the cost changes from here, not what it is
            gradient=gathered(matches.slopes * self._weight),
            curvature=curvature,
            by_step=(differences.T @ (differences * by_pair[:, None])).toarray(),
            by_mode=(warp.values.T * by_patch) @ warp.values,
        )
