"""Writes frames as they come, so that memory does not grow with a video's length."""

import errno
import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cloudhop._files import remove_leftovers, replacing
from cloudhop._optional import require

Frames = Iterator[NDArray[np.uint8]]
# GIF counts in hundredths of a second, and viewers slow down any frame shorter than two.
_SHORTEST_GIF_FRAME = 2
_SKY_COLOURS = 60


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".gif", ".mp4"):
        raise ValueError(f"{path} must end in .gif or .mp4")


def write_video(path: Path, frames: Frames, fps: int) -> None:
    """Whatever goes wrong, `path` is either the whole video or what it was before."""
    check_suffix(path)
    write = _write_gif if path.suffix.lower() == ".gif" else _write_mp4
    with replacing(path) as partial:
        remove_leftovers(path)
        write(partial, frames, fps)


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
    """Runs ffmpeg itself, because imageio-ffmpeg's writer does not look at its exit status."""
    ffmpeg = require("imageio_ffmpeg", "an MP4", "imageio-ffmpeg").get_ffmpeg_exe()
    first = next(frames)
    height, width, _ = first.shape
    reading = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -"
    writing = "-c:v libx264 -preset veryfast -crf 18 -pix_fmt yuv420p"
    command = [ffmpeg, "-v", "error", "-xerror", *reading.split(), *writing.split(), f"file:{path}"]
    with tempfile.TemporaryFile() as log:
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        try:
            assert encoder.stdin
            # If ffmpeg has stopped reading, its status and its log say why.
            with suppress(BrokenPipeError), encoder.stdin as pipe:
                pipe.writelines(frame.data for frame in itertools.chain([first], frames))
            status = encoder.wait()
        finally:
            encoder.kill()
            encoder.wait()
        if status:
            log.seek(0)
            said = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise OSError(errno.EIO, f"ffmpeg failed ({said or f'status {status}'})")
