"""One Gauss-Newton solve for the motion of all frames.

It minimises the matches' cost, the coherence prior with a covariance in time that is learned from the
motion itself, and the wall's change of volume. Here weights are [3, step, mode].
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg

from ..model.bspline import deformation
from ..model.progress import Progress
from .field import Field
from .matching import Look, Matches, choose_pairs, match, standardise
from .patches import Patches
from .threads import in_parallel

ROUNDS = 4
_CG_STEPS = 12
_VOLUME_NOISE = 0.03
_SMOOTH_FLOOR, _WHITE_FLOOR = 1e-3, 1e-4
DEBUG = None


def _cofactors(gradients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of [step, n, 3, 3]: det F · F⁻ᵀ as [3, 3, step, n], and det F."""
    f = np.ascontiguousarray(gradients.transpose(2, 3, 0, 1))
    cofactors = np.array(
        [
            [f[i - 2, j - 2] * f[i - 1, j - 1] - f[i - 2, j - 1] * f[i - 1, j - 2] for j in range(3)]
            for i in range(3)
        ]
    )
    return cofactors, (f[0] * cofactors[0]).sum(axis=0)


class Carried:
    """The patches of all views under a motion. It remembers how far each has slid, to start from there."""

    def __init__(self, field: Field, views: list[Patches], steps: int) -> None:
        self.field, self.views, self.steps = field, views, steps
        self.centres = np.concatenate([patches.centres for patches in views])
        ends = np.cumsum([len(patches) for patches in views])
        self._parts = [slice(end - len(patches), end) for end, patches in zip(ends, views, strict=True)]
        self._slides = any(patches.along is not None for patches in views)
        self.origins = np.tile(self.centres, (steps, 1, 1))
        self.values = field.at(self.centres)
        self._slope_basis = field.basis(self.centres, slopes=True)
        self._design: sparse.csr_array | None = None
        self._motion: tuple[np.ndarray, np.ndarray] | None = None

    def match(self, weights: np.ndarray) -> tuple[np.ndarray, Matches, np.ndarray]:
        """The pairs of steps, their matches, and the deformation gradients [step, n, 3, 3]."""
        coefficients = self.field.coefficients(weights.T)
        if self._motion is None or not self._slides:
            self._motion = deformation(self.field.lattice, self._slope_basis, coefficients)
        shifts, gradients = self._motion

        def look(step: int) -> tuple[list[Look], sparse.csr_array | None]:
            origins, design = self.origins[step], None
            if self._slides:
                for patches, part in zip(self.views, self._parts, strict=True):
                    origins[part] = patches.slid(origins[part], shifts[step, part], gradients[step, part])
                slope_basis = self.field.basis(origins, slopes=True)
                (shifts[step],), (gradients[step],) = deformation(
                    self.field.lattice, slope_basis, coefficients[:, [step]]
                )
                design = slope_basis[::4]
            pieces = zip(self.views, self._parts, strict=True)
            looks = [
                each.look(step, origins[part], shifts[step, part], gradients[step, part])
                for each, part in pieces
            ]
            standardise(looks)
            return looks, design

        by_step, designs = zip(*in_parallel(look, range(self.steps)), strict=True)
        if self._slides:
            self._design = _block_diagonal(designs)
        by_view = [list(looks) for looks in zip(*by_step, strict=True)]
        pairs, shares = choose_pairs(by_view)
        parts = [
            match(patches, looks, pairs, shares) for patches, looks in zip(self.views, by_view, strict=True)
        ]
        return pairs, Matches.joined(parts), gradients

    def displace(self, weights: np.ndarray) -> np.ndarray:
        """The displacements [3, step, n] of the tissue that the patches show."""
        if self._design is None:
            return _times(weights, self.values.T)
        coefficients = _times(weights, self.field.modes.T).reshape(3, -1)
        return np.array([self._design @ each for each in coefficients]).reshape(3, self.steps, -1)

    def gather(self, forces: np.ndarray) -> np.ndarray:
        """The transpose of `displace`."""
        if self._design is None:
            return _times(forces, self.values)
        coefficients = np.array([each @ self._design for each in forces.reshape(3, -1)])
        return _times(coefficients.reshape(3, self.steps, -1), self.field.modes)


def _block_diagonal(blocks: tuple[sparse.csr_array, ...]) -> sparse.csr_array:
    rows, columns = blocks[0].shape
    indices = np.concatenate(
        [block.indices + np.int32(number * columns) for number, block in enumerate(blocks)]
    )
    starts = np.arange(len(blocks) * rows + 1, dtype=np.int32) * blocks[0].indptr[1]
    data = np.concatenate([block.data for block in blocks])
    return sparse.csr_array((data, indices, starts), shape=(len(blocks) * rows, len(blocks) * columns))


def _times(stack: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """`stack @ matrix` as one product, which is faster."""
    return np.tensordot(stack, matrix, 1)


def refine(
    carried: Carried,
    weights: np.ndarray,
    *,
    reference: int,
    clock: np.ndarray,
    solid: np.ndarray,
    dynamics: bool,
    stiffness: float,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray, Matches]:
    field = carried.field
    weights = np.ascontiguousarray(weights.T, np.float32)
    steps, rank = weights.shape[1:]
    free = np.arange(steps) != reference
    slopes = (field.basis(solid, slopes=True) @ field.modes).reshape(len(solid), 4, rank)[:, 1:]
    slopes = (
        np.einsum("mar,aj->jmr", slopes, field.lattice.lps_to_index_matrix, optimize=True)
        .astype(np.float32)
        .reshape(-1, rank)
    )
    smooth = np.exp(-0.5 * ((clock[:, None] - clock) / 2.0) ** 2)[np.ix_(free, free)]
    floor = _SMOOTH_FLOOR * smooth + _WHITE_FLOOR * np.eye(steps - 1)
    moved = carried.displace(weights)[:, free]
    shape = np.einsum("isn,itn->st", moved, moved) / moved[:, 0].size
    covariance = shape / max(shape.diagonal().max(), 1.0) + 30 * floor
    if not dynamics:
        covariance = np.eye(steps - 1)
    for round_ in range(ROUNDS):
        progress(round_ / ROUNDS, "Refining all frames together")
        pairs, matches, gradients = carried.match(weights)
        cofactors, volumes = _cofactors(gradients)
        inverse = (cofactors / np.maximum(volumes, 0.2)).astype(np.float32)  # [i, j] = (F⁻¹)ⱼᵢ
        differences = np.zeros((len(pairs), steps), np.float32)
        differences[np.arange(len(pairs))[:, None], pairs] = -1, 1
        pair_weights = matches.weights / np.float32(stiffness)

        strain = _times(weights, slopes.T).reshape(3, steps, 3, -1).transpose(1, 3, 0, 2) + np.eye(
            3, dtype=np.float32
        )
        swelling, volume = _cofactors(strain)
        swelling = np.ascontiguousarray(swelling.transpose(0, 2, 1, 3))
        firmness = (_VOLUME_NOISE**-2 / (1 + ((volume - 1) / 0.2) ** 2)).astype(np.float32)

        laplacian = (differences.T * pair_weights.mean(axis=1)) @ differences
        pull = pair_weights.sum(axis=0) / pair_weights.mean(axis=1).sum() * np.trace(matches.structure) / 3
        if round_ == 0:
            spatial, space = linalg.eigh((carried.values.T * pull) @ carried.values, driver="evd")
            spatial = np.maximum(spatial, 0)
            rigidity = np.square(slopes @ space).sum(axis=0) / 3
        prior = np.zeros((steps, steps), np.float32)
        prior[np.ix_(free, free)] = np.linalg.inv(covariance)
        temporal, vectors = linalg.eigh(
            laplacian[np.ix_(free, free)].astype(float), np.linalg.inv(covariance)
        )
        time = np.zeros((steps, steps - 1), np.float32)
        time[free] = vectors
        data = np.maximum(temporal, 0)[:, None] * spatial
        diagonal = (
            1 + data + 0.3 * _VOLUME_NOISE**-2 * np.square(time).sum(axis=0)[:, None] * rigidity
        ).astype(np.float32)

        def total(on_pairs: np.ndarray, on_volume: np.ndarray, at: np.ndarray) -> np.ndarray:
            forces = np.einsum("ijtn,jtn->itn", inverse, differences.T @ on_pairs)
            pressure = (swelling * (firmness * on_volume)[:, None]).reshape(3, steps, -1)
            return ((carried.gather(forces) + _times(pressure, slopes) + prior @ at) * free[:, None]).ravel()

        def curvature(flat: np.ndarray) -> np.ndarray:
            change = flat.reshape(weights.shape)
            moves = np.einsum("ijtn,itn->jtn", inverse, carried.displace(change))
            moves = np.einsum("ijn,jtn->itn", matches.structure, moves)
            swell = np.einsum("itjm,itjm->tm", swelling, _times(change, slopes.T).reshape(swelling.shape))
            return total(pair_weights * (differences @ moves), swell, change)

        def precondition(flat: np.ndarray) -> np.ndarray:
            return (
                time @ _times(_times(time.T @ flat.reshape(weights.shape), space) / diagonal, space.T)
            ).ravel()

        def operator(function: Callable[[np.ndarray], np.ndarray]) -> LinearOperator:
            return LinearOperator((weights.size, weights.size), function, dtype=np.float32)

        slope = total(matches.slopes / np.float32(stiffness), volume - 1, weights)
        change, _ = cg(operator(curvature), -slope, M=operator(precondition), rtol=1e-3, maxiter=_CG_STEPS)
        weights = weights + change.reshape(weights.shape)
        if dynamics:
            whitened = (time.T @ prior) @ weights
            known = np.sqrt(3 * (data / (1 + data)).sum(axis=1) + 1)
            learned = np.einsum("isr,itr->st", whitened, whitened, dtype=float) / known / known[:, None]
            covariance = vectors @ learned @ vectors.T
            covariance += floor * max(covariance.diagonal().max(), 0.01)
        if DEBUG:
            DEBUG(
                weights.T,
                f"pairs {len(pairs)} cov {np.linalg.eigvalsh(covariance)[::-1][:4].round(3)} dof {(data / (1 + data)).sum(axis=1).max():.0f} vol {np.abs(volume - 1).mean() if volume.size else 0:.3f} corr {np.nanmean(matches.correlation[: steps - 1]):.2f}",
            )
    return weights.T, pairs, matches
