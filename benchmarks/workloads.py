"""What is timed. This module imports no framework."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Model:
    """A model that is compiled once. `kind` names a function in `sources/`."""

    kind: str
    sizes: tuple[int, ...] = ()
    signature: tuple[int | None, ...] = ()
    """The shape of its input. A model without one is a published ONNX file."""

    @property
    def name(self) -> str:
        return "-".join([self.kind, *map(str, self.sizes)])

    @property
    def routes(self) -> tuple[str, ...]:
        if not self.signature:
            return ("onnx",)
        if self.kind in ("mobilenet_v2", "resnet50"):
            return ("native", "onnx")
        return ("native", "onnx", "torch")


@dataclass(frozen=True)
class Workload:
    """A model at one size of input."""

    name: str
    title: str
    model: Model
    shape: tuple[int, ...]
    grows: int = 0
    """The axis that `tenfold` grows: the steps, or else the batch."""

    def tenfold(self) -> "Workload":
        shape = tuple(n * 10 if axis == self.grows else n for axis, n in enumerate(self.shape))
        return replace(self, name=f"{self.name}x10", shape=shape)

    def inputs(self) -> list[np.ndarray]:
        random = np.random.default_rng(self.shape)
        if self.model.kind == "minilm":
            tokens = random.integers(1000, 30000, self.shape)
            return [tokens, np.ones_like(tokens), np.zeros_like(tokens)]
        if self.model.kind == "magika":
            return [random.integers(0, 256, self.shape, "int32")]
        values = random.standard_normal(self.shape, "float32")
        if self.model.kind == "silero_vad":
            return [values / 10, np.zeros((2, self.shape[0], 128), "float32"), np.array(16000)]
        # The clamp's input has to reach past its bound.
        return [values * 100 if self.model.kind == "clamp" else values]


def _sequence(name: str, title: str, kind: str, shape: tuple[int, ...], *sizes: int) -> Workload:
    model = Model(kind, (shape[2], *sizes), (None, None, shape[2]))
    return Workload(name, title, model, shape, grows=0 if kind == "leaky_cell" else 1)


_SLICE = Model("subsample", signature=(None, None, None, 3))
_CLAMP = Model("clamp", signature=(None, None))
_IMAGES = (None, None, None, 3)

MAIN = [
    _sequence("1", "LSTM(512), last step", "lstm_last", (1, 1, 512), 512),
    _sequence("2", "LSTM(512), last step", "lstm_last", (1, 100, 512), 512),
    _sequence("3", "LSTM(512), last step", "lstm_last", (16, 50, 512), 512),
    _sequence("4", "LSTM(4)", "lstm", (1, 4, 4), 4),
    _sequence("5", "LSTM(64)", "lstm", (1, 256, 64), 64),
    _sequence("6", "LSTM(128)", "lstm", (1, 200, 128), 128),
    _sequence("7", "2 bidirectional LSTM(128)", "bidirectional", (1, 100, 64), 128),
    _sequence("8", "GRU(128)", "gru", (4, 150, 128), 128),
    _sequence("9", "scan of a leaky tanh cell", "leaky_cell", (1000, 1, 32)),
    Workload("10", "x[:, ::2, ::2, :]", _SLICE, (8, 512, 512, 3)),
    Workload("11", "clamp to width / 10", _CLAMP, (1000, 1000)),
    _sequence("12", "Conv1D(896), 29 taps, dilation 2", "conv1d", (1, 500, 768), 896, 29, 2),
]

OTHER = [
    _sequence("lstm23", "LSTM(23)", "lstm", (2, 60, 13), 23),
    _sequence("lstm100", "LSTM(100)", "lstm", (3, 80, 50), 100),
    _sequence("lstm256", "LSTM(256)", "lstm", (1, 120, 80), 256),
    _sequence("lstm300", "LSTM(300)", "lstm", (8, 40, 300), 300),
    _sequence("lstm1024", "LSTM(1024), last step", "lstm_last", (2, 30, 256), 1024),
    _sequence("bilstm75", "2 bidirectional LSTM(75)", "bidirectional", (5, 64, 40), 75),
    _sequence("gru37", "GRU(37)", "gru", (1, 300, 21), 37),
    _sequence("gru250", "GRU(250)", "gru", (32, 25, 100), 250),
    _sequence("cell50", "scan of a leaky tanh cell", "leaky_cell", (400, 6, 50)),
    Workload("slice", "x[:, ::2, ::2, :]", _SLICE, (3, 301, 417, 3)),
    Workload("clamp", "clamp to width / 10", _CLAMP, (333, 777)),
    _sequence("conv250", "Conv1D(250), 11 taps", "conv1d", (2, 301, 190), 250, 11, 1),
]

PUBLISHED = [
    Workload("minilm-short", "MiniLM", Model("minilm"), (1, 16)),
    Workload("minilm-long", "MiniLM", Model("minilm"), (8, 128)),
    Workload("silero", "silero-vad", Model("silero_vad"), (1, 576)),
    Workload("magika", "magika", Model("magika"), (1, 2048)),
    Workload("pitch", "basic-pitch", Model("basic_pitch"), (1, 43844, 1)),
    Workload("mobilenet", "MobileNetV2", Model("mobilenet_v2", (), _IMAGES), (1, 224, 224, 3)),
    Workload("resnet", "ResNet50", Model("resnet50", (), _IMAGES), (1, 224, 224, 3)),
]

GROUPS = {
    "main": MAIN,
    "other": OTHER,
    "published": PUBLISHED,
    "tenfold": [workload.tenfold() for workload in MAIN],
}
BY_NAME = {workload.name: workload for group in GROUPS.values() for workload in group}
