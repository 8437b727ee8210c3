"""facegate train and facegate simulate."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from device.cli.options import JsonOption
from device.cli.output import progress_bars, report

_HEAD_MODEL = typer.Option(metavar="PATH", exists=True, help="ICT-FaceKit's FaceXModel folder, or its packed form.")
_SKIN_TEXTURES = typer.Option(metavar="FOLDER", exists=True, help="Portraits with landmarks, to skin the heads with.")
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]


def train(
    out: Annotated[Path, typer.Argument(metavar="OUT", file_okay=False, help="The folder to write the bundle to.")],
    head_model: Annotated[Path | None, _HEAD_MODEL] = None,
    skin_textures: Annotated[Path | None, _SKIN_TEXTURES] = None,
    dataset: Annotated[
        Path | None, typer.Option(metavar="FOLDER", exists=True, help="Captures, a folder a person. Uses up to 7,500.")
    ] = None,
    keep_networks: Annotated[
        Path | None,
        typer.Option(metavar="BUNDLE", exists=True, help="Keep this bundle's networks, and learn only the rest."),
    ] = None,
    lda: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="In place of each channel's own: stepwise, regularised, pca-lda, null-space or direct."
        ),
    ] = None,
    seed: Seed = 0,
    effort: Annotated[float, typer.Option(min=0.001, help="Scales the amount of data and of training.")] = 1.0,
    as_json: JsonOption = False,
) -> None:
    """From a dataset it learns the projections and the calibration, and keeps the networks. From simulation it needs
    the extra `train`, and about 1.7 GB in TMPDIR for each unit of effort.

    Example: facegate train bundle --dataset faces
    """
    from pipeline.training.train import train as train_bundle

    with progress_bars() as bars:
        train_bundle(
            out,
            head_model=head_model,
            skin_textures=skin_textures,
            dataset=dataset,
            seed=seed,
            effort=effort,
            on_progress=bars,
            lda=lda,
            keep_networks=keep_networks,
        )
    report({"bundle": str(out)}, f"Wrote the bundle {out}. A site uses it once it is that site's models/.", as_json)


def simulate(
    out: Annotated[Path, typer.Argument(metavar="OUT", file_okay=False, help="The folder to write the dataset to.")],
    head_model: Annotated[Path, _HEAD_MODEL],
    skin_textures: Annotated[Path, _SKIN_TEXTURES],
    preset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sensor and protocol: scanner, kiosk or crowd.")
    ] = None,
    portraits: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", exists=True, help="In place of a preset: the London Set, to fit heads to."),
    ] = None,
    yunet: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, help="OpenCV's face detector, which --portraits needs.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonOption = False,
) -> None:
    """For --portraits, each person's folder holds neutral-front.tem and six photographs, neutral-front.jpg to
    smiling-right.jpg. The London Set's sitters agreed to research, so measure on them and train nothing.

    Example: facegate simulate faces --preset kiosk --head-model FaceXModel --skin-textures skins
    """
    from pipeline.simulation.datasets import write_dataset
    from pipeline.simulation.photo_dataset import write_photo_dataset

    if preset and not portraits:
        write = partial(write_dataset, preset=preset)
    elif portraits and yunet and not preset:
        write = partial(write_photo_dataset, portraits=portraits, yunet=yunet)
    else:
        raise typer.BadParameter("give either --preset, or both --portraits and --yunet.")
    with progress_bars() as bars:
        write(out, head_model=head_model, skin_textures=skin_textures, seed=seed, on_progress=bars)
    report({"dataset": str(out)}, f"Wrote the dataset {out}.", as_json)
