"""Files that FFmpeg writes, and what it reads back from them."""

import io

import av
import numpy as np


def write(wave, format, codec, rate, *, codec_options=None, start=0, video=False, **options):
    """`wave` is float32 `[frames, channels]`. With a negative `start`, MP4 gets an edit list that leaves that out."""
    file = io.BytesIO()
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[wave.shape[1]]
    with av.open(file, "w", format=format, container_options=options) as container:
        if video:
            pictures = container.add_stream("mpeg4", rate=1, width=16, height=16)
        stream = container.add_stream(codec, rate=rate, layout=layout, options=codec_options or {})
        stream.codec_context.bit_rate = stream.codec_context.bit_rate or 32000 * wave.shape[1]
        if video:
            for second in range(len(wave) // rate + 2):
                picture = av.VideoFrame.from_ndarray(np.full((16, 16, 3), second, np.uint8))
                container.mux(pictures.encode(picture))
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(wave.T), format="fltp", layout=layout)
        frame.sample_rate, frame.pts = rate, start
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return file.getvalue()


def read_back(data):
    """Float32 `[frames, channels]`, converted by FFmpeg too."""
    to_floats = av.AudioResampler("fltp")
    with av.open(io.BytesIO(data)) as container:
        frames = [floats for frame in container.decode(audio=0) for floats in to_floats.resample(frame)]
    return np.concatenate([frame.to_ndarray() for frame in frames], axis=1).T
