"""Writes frames as they come, so that memory does not grow with a video's length."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._optional import require

Frames = Iterator[NDArray[np.uint8]]
# GIF counts in hundredths of a second, and viewers slow down any frame shorter than two.
_SHORTEST_GIF_FRAME = 2
_SKY_COLOURS = 60


def writer_for(path: Path) -> Callable[[Path, Frames, int], None]:
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise ValueError(f"{path} must end in .gif or .mp4")
    return _write_gif if path.suffix.lower() == ".gif" else _write_mp4


def _write_gif(path: Path, frames: Frames, fps: int) -> None:
    image, gif = (require(f"PIL.{name}", "a GIF", "pillow") for name in ("Image", "GifImagePlugin"))
    shown = 0
    with path.open("wb") as file:
        for count, frame in enumerate(frames, 1):
            due = round(100 * count / fps) - shown
            if due < _SHORTEST_GIF_FRAME:
                continue
            picture = _indexed(image, frame)
            if not shown:
                file.writelines(gif.getheader(picture.copy(), info={"loop": 0})[0])
            file.writelines(gif.getdata(picture, duration=10 * due, include_color_table=True))
            shown += due
        file.write(b";")


def _indexed(image: Any, frame: NDArray[np.uint8]) -> Any:
    """The sky's own colours get part of the palette, or it would flicker in wide bands."""
    sky = np.median(frame[:, ::20], axis=1).astype(np.uint8)[:: len(frame) // _SKY_COLOURS]
    picture, palette = image.fromarray(frame), image.new("P", (1, 1))
    others = picture.quantize(256 - len(sky), image.Quantize.FASTOCTREE).getpalette()
    palette.putpalette([*sky.ravel().tolist(), *others][: 3 * 256])
    return picture.quantize(palette=palette, dither=image.Dither.NONE)


def _write_mp4(path: Path, frames: Frames, fps: int) -> None:
    ffmpeg = require("imageio_ffmpeg", "an MP4", "imageio-ffmpeg")
    first = next(frames)
    encoder = ffmpeg.write_frames(path, first.shape[1::-1], fps=fps, quality=8, macro_block_size=2)
    encoder.send(None)
    try:
        encoder.send(first)
        for frame in frames:
            encoder.send(frame)
    finally:
        encoder.close()
    if not path.exists():
        raise OSError("ffmpeg could not write the video")
