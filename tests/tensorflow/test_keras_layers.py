"""Each of Keras's numeric layers at inference, with every dim unknown that the layer allows."""

import pytest

from support import check, noise, tvm_runner
from support.keras_models import disturb, reference
from tvm.relax.frontend.tensorflow import from_tensorflow

pytestmark = pytest.mark.slow

VECTOR, SIGNAL, SEQUENCE = [6], [None], [None, 4]
IMAGE, PICTURE, VOLUME = [None, None, 4], [None, None, 3], [None, None, None, 2]
SPATIAL = {"1D": SEQUENCE, "2D": IMAGE, "3D": VOLUME}
FIXED = {"1D": [9, 4], "2D": [9, 7, 4], "3D": [5, 7, 6, 2]}
ACTIVATIONS = """celu elu exponential gelu glu hard_shrink hard_sigmoid hard_silu hard_tanh
leaky_relu log_sigmoid log_softmax mish relu6 selu sigmoid swish soft_shrink softplus softsign
sparse_plus sparse_sigmoid sparsemax squareplus tanh_shrink""".split()


def case(name, shape, *args, **options):
    label = "-".join([name, *map(str, [*args, *options.values()])]).replace(" ", "")
    return pytest.param(name, shape, args, options, id=label)


def spatial_cases(rank):
    shape = SPATIAL[rank]
    for padding in ("same", "valid"):
        yield case(f"Conv{rank}", shape, 3, 3, 2, padding)
        yield case(f"Conv{rank}", shape, 4, 2, padding=padding, dilation_rate=2)
        yield case(f"Conv{rank}Transpose", shape, 3, 3, 2, padding)
        yield case(f"MaxPooling{rank}", shape, 3, 2, padding)
        yield case(f"AveragePooling{rank}", shape, 3, 2, padding)
        if rank != "3D":
            yield case(f"DepthwiseConv{rank}", shape, 3, 2, padding, 2)
            yield case(f"SeparableConv{rank}", shape, 3, 2, padding=padding, dilation_rate=2)
    for name in ("GlobalMaxPooling", "GlobalAveragePooling", "ZeroPadding", "UpSampling"):
        yield case(name + rank, shape)
    yield case(f"Cropping{rank}", shape, 1)
    yield case(f"SpatialDropout{rank}", shape, 0.5)
    yield case(f"AdaptiveAveragePooling{rank}", FIXED[rank], 2)
    yield case(f"AdaptiveMaxPooling{rank}", FIXED[rank], 2)
    yield case(f"ConvLSTM{rank}", [None, *FIXED[rank]], 2, 2)


CASES = [
    *(item for rank in SPATIAL for item in spatial_cases(rank)),
    *(case("Activation", SEQUENCE, name) for name in ACTIVATIONS),
    *(case(name, SEQUENCE) for name in ("ELU", "LeakyReLU", "Softmax", "ThresholdedReLU")),
    *(case(name, SEQUENCE, 0.5) for name in ("Dropout", "GaussianNoise", "AlphaDropout")),
    *(case(f"{kind}Normalization", IMAGE) for kind in ("Batch", "Layer", "RMS", "Unit")),
    *(
        case("Resizing", PICTURE, 6, 13, method)
        for method in "bilinear nearest bicubic area lanczos3 lanczos5".split()
    ),
    case("Resizing", PICTURE, 4, 5, antialias=True),
    case("Resizing", PICTURE, 4, 6, crop_to_aspect_ratio=True),
    case("Resizing", PICTURE, 4, 6, pad_to_aspect_ratio=True),
    case("UpSampling2D", IMAGE, interpolation="bilinear"),
    case("Conv2D", IMAGE, 6, 3, groups=2),
    case("Conv2DTranspose", IMAGE, 3, 3, dilation_rate=2),
    case("CenterCrop", [9, 7, 3], 4, 5),
    case("RandomCrop", [9, 7, 3], 4, 5),
    case("RandomFlip", PICTURE),
    case("RandomRotation", PICTURE, 0.2),
    case("RandomZoom", PICTURE, 0.2),
    case("RandomContrast", PICTURE, 0.2),
    case("Rescaling", PICTURE, 0.5, 1),
    case("AutoContrast", PICTURE, (-5, 5)),
    case("ContrastLimitedAdaptiveHistogramEqualization", [16, 16, 3], (-5, 5)),
    case("Normalization", SEQUENCE, mean=0.5, variance=2),
    case("GroupNormalization", IMAGE, 2),
    case("Discretization", SEQUENCE, [-1.0, 0.0, 0.5]),
    case("Discretization", VECTOR, [-1.0, 0.0, 0.5], output_mode="count"),
    case("Discretization", VECTOR, [-1.0, 0.0, 0.5], output_mode="multi_hot"),
    case("Discretization", [1], [-1.0, 0.0, 0.5], output_mode="one_hot"),
    case("Dense", SEQUENCE, 5),
    case("TernaryDense", SEQUENCE, 5),
    case("EinsumDense", SEQUENCE, "abc,cde->abde", (None, 2, 3), bias_axes="de"),
    case("LocallyConnected1D", FIXED["1D"], 3, 2),
    case("LocallyConnected2D", FIXED["2D"], 3, 2, implementation=2),
    case("LocallyConnected2D", FIXED["2D"], 3, 2, implementation=3),
    case("PReLU", VECTOR, "ones"),
    case("ReLU", SEQUENCE, 1.5, 0.1, 0.5),
    case("Masking", SEQUENCE),
    case("Flatten", IMAGE),
    case("Permute", IMAGE, (3, 1, 2)),
    case("RepeatVector", VECTOR, 3),
    case("Reshape", IMAGE, (-1, 2)),
    case("LSTM", [5, 4], 3, unroll=True),
    case("GRU", SEQUENCE, 3, reset_after=False),
    case("LSTM", SEQUENCE, 3, dropout=0.2, recurrent_dropout=0.2),
    case("MelSpectrogram", SIGNAL, fft_length=8, sequence_stride=2, num_mel_bins=3),
    case("STFTSpectrogram", [None, 1], "log", frame_length=4, frame_step=2, window=None),
    case("STFTSpectrogram", [None, 1], "angle", frame_length=4, frame_step=2, window=None),
]
PAIR_CASES = [
    *(case(name, SEQUENCE) for name in "Add Average Maximum Minimum Multiply Subtract".split()),
    case("Concatenate", SEQUENCE, 1),
    case("Dot", SEQUENCE, 2, normalize=True),
    case("Attention", SEQUENCE, use_scale=True),
    case("Attention", SEQUENCE, score_mode="concat"),
    case("AdditiveAttention", SEQUENCE),
    case("MultiHeadAttention", IMAGE, 2, 3, attention_axes=(1, 2)),
    case("GroupQueryAttention", SEQUENCE, 3, 4, 2),
]


def make_layer(keras, name, args, options):
    try:
        return getattr(keras.layers, name)(*args, **options)
    except (AttributeError, TypeError, ValueError) as error:
        pytest.skip(f"{keras.__name__} has no such layer: {error}")


def compare(keras, shape, count, function):
    inputs = [keras.Input(shape) for _ in range(count)]
    model = keras.Model(inputs if count > 1 else inputs[0], function(*inputs))
    disturb(model)
    shapes = [
        [batch, *(size or unknown + axis for axis, size in enumerate(shape))]
        for batch, unknown in [(2, 9), (1, 12)]
    ]
    feeds = [[noise(*sizes, seed=seed) for seed in range(count)] for sizes in shapes]
    check(tvm_runner(from_tensorflow(model)), reference(model), *feeds)


@pytest.mark.parametrize("name, shape, args, options", CASES)
def test_layer(keras, name, shape, args, options):
    compare(keras, shape, 1, make_layer(keras, name, args, options))


@pytest.mark.parametrize("name, shape, args, options", PAIR_CASES)
def test_layer_of_two_inputs(keras, name, shape, args, options):
    layer = make_layer(keras, name, args, options)
    takes_list = name not in ("MultiHeadAttention", "GroupQueryAttention")
    compare(keras, shape, 2, (lambda *pair: layer(list(pair))) if takes_list else layer)
