"""Published models export with dynamic sizes, compile once, and match PyTorch at two sizes."""

import numpy as np
import pytest
import torch
import transformers

import support
from tvm.relax.frontend.torch import from_exported_program
from tvm.relax.frontend.torch.testing import noise

pytestmark = pytest.mark.slow


def tokens(batch, length):
    return torch.randint(5, 20000, (batch, length), generator=torch.Generator().manual_seed(length))


def text(batch, length):
    """Each row is padded a little more than the one before."""
    mask = torch.arange(length) < length - torch.arange(batch)[:, None]
    return {"input_ids": tokens(batch, length), "attention_mask": mask.long()}


def left_padded_text(batch, length):
    return {name: x.flip(1) for name, x in text(batch, length).items()}


def translation(batch, length):
    return {**text(batch, length), "decoder_input_ids": tokens(batch, length // 2 + 1)}


def images(batch, height=224, width=224):
    return {"pixel_values": noise(batch, 3, height, width) / 4}


def audio(batch, samples):
    return {"input_values": noise(batch, samples) / 4}


def transcription(batch, length):
    return {
        "input_features": noise(batch, 80, 3000) / 8,
        "decoder_input_ids": tokens(batch, length),
    }


SENTENCES = [(2, 9), (3, 21), (1, 5)]
MODELS = {
    "distilbert/distilbert-base-uncased": ("AutoModel", text, SENTENCES),
    "sentence-transformers/all-mpnet-base-v2": ("AutoModel", text, SENTENCES),
    "FacebookAI/roberta-base": ("AutoModel", text, SENTENCES),
    "distilbert/distilgpt2": ("AutoModelForCausalLM", left_padded_text, SENTENCES),
    "HuggingFaceTB/SmolLM2-135M-Instruct": ("AutoModel", left_padded_text, SENTENCES),
    "google-t5/t5-small": ("AutoModel", translation, SENTENCES),
    "facebook/wav2vec2-base-960h": ("AutoModelForCTC", audio, [(2, 4000), (1, 9001)]),
    "openai/whisper-tiny": ("AutoModel", transcription, [(2, 4), (1, 7)]),
    "microsoft/resnet-50": ("AutoModelForImageClassification", images, [(2, 96, 128), (1, 75, 70)]),
    "google/vit-base-patch16-224": ("AutoModelForImageClassification", images, [(2,), (1,)]),
    "facebook/dinov2-small": ("AutoModel", images, [(2, 56, 84), (1, 98, 70)]),
}


class FirstOutput(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, inputs):
        return self.model(**inputs)[0]


@pytest.mark.parametrize("name", MODELS)
def test_model(name):
    kind, make_feed, sizes = MODELS[name]
    model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    model.config.use_cache = False
    model = FirstOutput(model).eval().requires_grad_(False)
    feeds = [make_feed(*size) for size in sizes]
    dynamic = {
        key: {
            a: torch.export.Dim.DYNAMIC for a, n in enumerate(x.shape) if n != feeds[1][key].size(a)
        }
        for key, x in feeds[0].items()
    }
    program = torch.export.export(model, (feeds[0],), dynamic_shapes=(dynamic,))
    run = support.tvm_runner(from_exported_program(program))
    for feed in feeds:
        expected = model(feed).numpy()
        (actual,) = run(*feed.values())
        np.testing.assert_allclose(
            actual, expected, atol=2e-4 * np.abs(expected).max(), strict=True
        )
