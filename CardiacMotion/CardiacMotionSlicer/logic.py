"""All that the module does, for the panel and for the Python console.

Slicer imports this file at start-up, so what needs SciPy or more is imported where it is used.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from CardiacMotionLib.model.errors import InputError
from CardiacMotionLib.model.progress import Progress, silent

from . import viewing
from .choices import LANDMARKS, MASK, METHODS, POINTS, RESULT, Choices
from .errors import consoleErrors
from .nodes.drawn import framesOf, notedFrames, noteFrames
from .nodes.images import imageNode, shownVolumes
from .nodes.masks import addMask
from .nodes.points import addPoints
from .nodes.scene import Node, allOrNothing
from .nodes.sequences import ensureBrowser
from .result.aligned import addAlignedViews
from .result.joined import JoinedResult
from .result.result import MotionResult
from .studies import addStudy, methodFor

if TYPE_CHECKING:
    from CardiacMotionLib.mechanics.measurements import Measurements
    from CardiacMotionLib.phantom import Phantom

    from .corrections import Correction
    from .revision import Revision
    from .run import Run
    from .tasks import Outcome


@dataclass(frozen=True)
class PhantomNodes:
    """A phantom in the scene, drawn on frame 0. `truth` knows its exact motion, in LPS."""

    views: list[Node]
    mask: Node
    points: Node
    landmarks: Node
    truth: "Phantom"


class MotionLogic:
    """Works on `slicer.mrmlScene`, and needs no Qt. Input that the user can mend raises `InputError`.

    phantom = logic.loadPhantom("speckle")
    result = logic.trackSpeckles(phantom.views[0], mask=phantom.mask)
    print(logic.measureStrain(result, landmarks=phantom.landmarks).summary()["gls_pct"])
    """

    def ensurePackages(self) -> None:
        """Called before any work that needs a package that desktop Slicer does not bundle."""

    @consoleErrors()
    def loadImages(
        self,
        *paths: str | Path,
        spacing: float | Sequence[float] | None = None,
        frameTimeMs: float | None = None,
        timeAxis: int | None = None,
    ) -> list[Node]:
        """Reads files or DICOM folders as the command line does, and uses them. A sequence for each view."""
        self.ensurePackages()
        from CardiacMotionLib.io.views import read_views

        cines = read_views(*paths, spacing=spacing, frame_time_ms=frameTimeMs, time_axis=timeAxis)
        views = addStudy(cines, "/".join(Path(paths[0]).absolute().parts[-2:]))
        self.useImages(views)
        return views

    def useImages(self, images: Sequence[Node], around: np.ndarray | None = None) -> None:
        """Turns the views and the panel to another study, and takes the last one's result off the screen."""
        nodes = list(map(imageNode, images))
        _chooseImages(nodes)
        self.hideResults()
        self.showImages(nodes, around)

    def showImages(self, images: Sequence[Node], around: np.ndarray | None = None) -> None:
        """In the slice views, closing in on the LPS positions `around`."""
        nodes = list(map(imageNode, images))
        for node in nodes:
            if node.IsA("vtkMRMLSequenceNode"):
                ensureBrowser(node)
        viewing.showVolumes(shownVolumes(nodes), around)

    def loadPhantom(self, method: str, **shape: Any) -> PhantomNodes:
        """Simulates the "speckle" or the "multiview" phantom, shows it, and chooses it in the panel."""
        from CardiacMotionLib.phantom import echo_phantom, tagged_phantom

        if method not in METHODS:
            raise InputError(f"There is no phantom for {method!r}; choose one of {', '.join(METHODS)}.")
        truth = (echo_phantom if method == "speckle" else tagged_phantom)(**shape)
        name = METHODS[method].phantom
        drawn = {
            MASK: addMask(truth.mask, f"{name} wall"),
            POINTS: addPoints(truth.points, f"{name} points"),
            LANDMARKS: addPoints(truth.landmarks, f"{name} landmarks"),
        }
        views = addStudy(truth.views, name, name)
        self.useImages(views, truth.mask.probes)
        for role, node in drawn.items():
            noteFrames(node, [0])
            Choices().choose(role, node)
        viewing.aimCameras(truth.mask.probes)
        return PhantomNodes(views, drawn[MASK], drawn[POINTS], drawn[LANDMARKS], truth)

    @consoleErrors()
    def buildWall(
        self,
        images: Sequence[Node] | Node,
        points: Node,
        *,
        landmarks: Node | None = None,
        thicknessMm: float | None = None,
        referenceFrame: int | None = None,
        acquisition: str | None = None,
    ) -> Node:
        """A new segmentation, fitted to clicks and to the images' borders, as by the library's `fit_wall`.

        The apex and the base may be in `landmarks` instead. `referenceFrame` is by default the one clicked
        on if that is known, or else the one on screen. `thicknessMm` holds the wall at that thickness.
        """
        from .walls import clickedFrame, clicksOf, fitWall

        nodes = list(map(imageNode, images if isinstance(images, Sequence) else [images]))
        frame = clickedFrame(nodes[0], [points]) if referenceFrame is None else referenceFrame
        fitted = fitWall(nodes, clicksOf(points, landmarks), frame, thicknessMm, acquisition)
        for warning in fitted.warnings:
            logging.warning(warning)
        wall = addMask(fitted, "Wall")
        if notedFrames(points):
            noteFrames(wall, framesOf(filter(None, (points, landmarks))))
        elif referenceFrame is not None:
            noteFrames(wall, [referenceFrame])
        return wall

    @consoleErrors()
    def trackSpeckles(
        self,
        images: Node,
        points: Node | None = None,
        mask: Node | None = None,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> MotionResult:
        """Follows points, a mask or both through an echo loop: a sequence, its proxy or a MultiVolume.

        The options are `segment` (an ID, a name, a label value, several of those, or "all"; by default the
        only one or the myocardium), `referenceFrame` (by default the one drawn on if that is known, or else
        the one on screen), `frames`, `acquisition`, `trustMask`, `view`, `mirrored`, `settings`, `rvSegment`
        and `laSegment`, `rvCurve` and `laCurve` (an open curve, or a list with one for each plane), and
        `maskAt` and `pointsAt`, which give nodes by the frame that they were drawn on.
        """
        run = self.prepare("speckle", [images], mask=mask, points=points, **options)
        return self.finish(run, run.task.run(progress))

    @consoleErrors()
    def registerViews(
        self,
        views: Sequence[Node] | Node,
        mask: Node,
        points: Node | None = None,
        *,
        progress: Progress = silent,
        **options: Any,
    ) -> MotionResult:
        """Follows a mask through any number of MRI views. The options are those of `trackSpeckles`."""
        nodes = views if isinstance(views, Sequence) else [views]
        run = self.prepare("multiview", nodes, mask=mask, points=points, **options)
        return self.finish(run, run.task.run(progress))

    def prepare(self, method: str, images: Sequence[Node], **options: Any) -> "Run":
        """The first half of tracking. The run's `task` can then be done anywhere, as in another process."""
        self.ensurePackages()
        from .run import Run

        return Run(method, images, **options)

    def finish(self, run: "Run", outcome: "Outcome") -> MotionResult:
        """The second half: adds a new result to the scene."""
        from .tasks import Strain

        result = run.publish(outcome)
        if isinstance(outcome.strain, Strain):
            from .result.strain import setStrain

            setStrain(result, outcome.strain)
        return result

    @consoleErrors()
    def measureStrain(
        self, result: MotionResult, *, component: str | None = None, **options: Any
    ) -> "Measurements":
        """Measures a result, and replaces its earlier measurements. What is left out stays as it last was.

        The options are `landmarks` (a point list), `endDiastole`, `endSystole`, `beat`, `layer`, `measure`,
        `rejected`, `view` and `mirrored`, as in the library's `measure`. `component` colours the wall and
        the bull's-eye.
        """
        revision = self.revise(result, component=component, **options)
        outcome = revision.task.run(silent)
        revision.apply(outcome)
        return outcome.strain.measured  # type: ignore[union-attr]

    @consoleErrors()
    def correct(
        self,
        result: MotionResult,
        frame: int,
        *,
        points: Node | None = None,
        mask: Node | None = None,
        segment: Any = None,
        inPlace: bool = False,
        aligned: bool = True,
        progress: Progress = silent,
    ) -> MotionResult:
        """A new result, pulled onto moved `points` or an edited `mask` on `frame`, and measured as before.

        Of `points`, only those count that lie elsewhere than the tracking put them. With `inPlace`, `result`
        itself changes, as in the panel, and `undoCorrection` takes that back. They count as drawn on
        `result.views`, where breath-hold shifts are undone; without `aligned`, on the acquired images.
        """
        self.ensurePackages()
        from .corrections import Correction
        from .nodes.annotations import Segments, movedPoints
        from .result.strain import setStrain
        from .run import republish
        from .tasks import Strain

        moved = points and movedPoints(points, result.motion, frame)
        if not moved and mask is None:
            raise InputError("There is nothing to correct. Move a point, or give an edited mask.")
        aligned = aligned and result.isAligned
        addAlignedViews(result)
        drawing = mask and Segments(segment).mask(mask)
        revision = self.revise(result, Correction(frame, moved or None, drawing, aligned=aligned))
        outcome = revision.task.run(progress)
        if inPlace:
            revision.apply(outcome)
            return result
        corrected = republish(result, outcome.motion, outcome.packed)
        if isinstance(outcome.strain, Strain):
            setStrain(corrected, outcome.strain)
        return corrected

    @consoleErrors()
    def undoCorrection(self, result: MotionResult) -> None:
        """Returns a result to its motion before the last correction in place, and measures that."""
        revision = self.revise(result, undo=True)
        revision.apply(revision.task.run(silent))

    def revise(
        self,
        result: MotionResult,
        correction: "Correction | None" = None,
        *,
        undo: bool = False,
        **options: Any,
    ) -> "Revision":
        """The first half of correcting, undoing or measuring. Its `task` can be done in another process."""
        self.ensurePackages()
        from .revision import Revision

        return Revision(result, correction, undo, options)

    @consoleErrors()
    def joinResults(
        self,
        results: Sequence[MotionResult],
        *,
        component: str | None = None,
        layer: str = "mid",
        measure: str = "lagrangian",
        rejected: Iterable[int] = (),
    ) -> JoinedResult:
        """Measures one to three apical views of a heart together, and adds that to the scene.

        Each view keeps the instants and rejections that it was last measured with; `rejected` adds to those.
        """
        self.ensurePackages()
        from CardiacMotionLib.mechanics.joining import measure_together

        from .result.strain import setValues
        from .tasks import Strain

        if not isinstance(results, Sequence) or not all(isinstance(each, MotionResult) for each in results):
            raise InputError("Give a list of tracked results, one for each apical view.")
        views = [(result.motion, result.options) for result in results]
        joined = measure_together(views, rejected, layer=layer, measure=measure)
        strain = Strain.showing(joined, component)
        with allOrNothing():
            result = JoinedResult.create(results, joined)
            setValues(result, strain)
        return result

    def joinedResults(self) -> list[JoinedResult]:
        """Those in the scene, oldest first."""
        return JoinedResult.all()

    def results(self) -> list[MotionResult]:
        """Those in the scene, oldest first."""
        return MotionResult.all()

    def showResult(self, result: MotionResult | JoinedResult) -> None:
        """Hides the other results, and turns the views to this one unless they show its images already."""
        if isinstance(result, JoinedResult):
            if set(viewing.shownImages()).isdisjoint(result.views):
                self.useImages(result.images[:1])
                viewing.showVolumes(shownVolumes(result.views[:1]))
            self.hideResults()
            Choices().choose(RESULT, result.node)
            return
        if set(result.images).isdisjoint(Choices().views):
            _chooseImages(result.images)  # or another study's landmarks could measure it again
        addAlignedViews(result)
        for each in sorted(self.results(), key=result.__eq__):  # the others first give its images back
            each.setVisible(each == result)
        Choices().choose(RESULT, result.node)
        around = np.array(result.facts["bounds_lps_mm"])
        volumes = shownVolumes(result.views)
        if not viewing.showsAny(volumes[:1]) or result.parts("motion.view."):
            viewing.showVolumes(volumes, around)
        viewing.aimCameras(around)

    def hideResults(self) -> None:
        for result in self.results():
            result.setVisible(False)
        Choices().choose(RESULT)

    def removeResult(self, result: MotionResult | JoinedResult) -> None:
        result.remove()

    @consoleErrors()
    def exportResult(
        self, result: MotionResult | JoinedResult, folder: str | Path, *, overwrite: bool = False
    ) -> None:
        """Writes the command line's folder; if the result is measured, with `strain`'s files."""
        self.ensurePackages()
        from CardiacMotionLib.io.results import replace_folder, write_result
        from CardiacMotionLib.mechanics.measure import measure
        from CardiacMotionLib.report import write_joined, write_measurements

        if isinstance(result, JoinedResult):
            with replace_folder(folder, overwrite=overwrite) as draft:
                write_joined(
                    draft, result.measured(), {view: each[1] for view, each in result.unpacked.items()}
                )
            return
        motion, previews = result.unpacked
        with replace_folder(folder, overwrite=overwrite) as draft:
            write_result(draft, motion, previews=previews)
            if result.summary:
                write_measurements(draft, measure(motion, **result.options), previews)

    @consoleErrors()
    def loadResult(self, folder: str | Path, images: Sequence[Node] | None = None) -> MotionResult:
        """Loads a result folder. It plays with the `images` it was made from, or with its previews."""
        self.ensurePackages()
        from CardiacMotionLib.io.results import pack_result, read_previews, read_result
        from CardiacMotionLib.report import read_options

        from .result.strain import setStrain
        from .run import Images, publish
        from .tasks import Strain

        motion, previews, options = read_result(folder), read_previews(folder), read_options(folder)
        strain = options and Strain.of(motion, **options)
        shown = Images(images, motion.mask) if images else previews
        if not shown:
            raise InputError(f"{folder} holds no previews. Give the images that it was made from.")
        if isinstance(shown, Images) and shown.first.frame_count < motion.frames.stop:
            raise InputError(
                f"{shown.first.name} has fewer frames than the result. Give the images it was made from."
            )
        result = publish(motion, pack_result(motion, previews), shown)
        if strain:
            setStrain(result, strain)
        return result


def _chooseImages(nodes: Sequence[Node]) -> None:
    choices = Choices()
    choices.useImages(nodes, methodFor(nodes) if nodes else choices.method)
