import json
import platform

import numpy as np
import pytest
from PIL import Image

from mapapsp_core.devices import resolve_device
from mapapsp_core.store.manifests import EncoderSpec
from tests.support import need, unavailable

encoders = need("mapapsp_core.extract.models.encoders")
torch = need("torch")


def striped(edge_colour):
    """A wide grey image whose ends a centre crop would cut off."""
    image = Image.new("RGB", (600, 100), edge_colour)
    image.paste("grey", (200, 0, 400, 100))
    return image


def test_siglip_equals_transformers_own_forward_pass(siglip):
    texts, images = ["a red square", "a blue square"], [striped("red"), striped("blue")]
    inputs = siglip.processor(text=texts, images=images, padding="max_length", return_tensors="pt")
    spec = siglip.spec
    plain = need("transformers").AutoModel.from_pretrained(spec.model, revision=spec.revision)
    with torch.no_grad():
        expected = plain(**inputs)
    assert plain.num_parameters() == spec.parameters
    assert siglip.embed_texts(texts) == pytest.approx(expected.text_embeds.numpy(), abs=1e-5)
    assert siglip.embed_images(images) == pytest.approx(expected.image_embeds.numpy(), abs=1e-5)


def test_a_texts_vector_does_not_depend_on_its_batch(siglip):
    together = siglip.embed_texts(["a dog", "a very long caption " * 8])
    assert together[0] == pytest.approx(siglip.embed_texts(["a dog"])[0], abs=1e-5)


def test_wide_images_are_squashed_and_not_cropped(siglip):
    images = siglip.embed_images([striped("red"), striped("blue")])
    texts = siglip.embed_texts(["red and grey stripes", "blue and grey stripes"])
    assert (images @ texts.T).argmax(axis=1).tolist() == [0, 1]


def test_cut_texts_are_reported_at_the_checkpoints_length(siglip):
    assert siglip.truncated(["dog " * 63, "dog " * 64]) == [False, True]  # and one end token


def test_siglip_through_open_clip_gives_transformers_vectors(siglip, sample, tmp_path):
    download = need("huggingface_hub").hf_hub_download
    names = ["open_clip_model.safetensors", "open_clip_config.json", "tokenizer.json"]
    try:
        for name in [*names, "tokenizer_config.json", "special_tokens_map.json"]:
            (tmp_path / name).symlink_to(download("timm/ViT-B-16-SigLIP", name))
    except OSError as error:
        unavailable(f"open_clip's SigLIP could not be downloaded: {error}")
    other = encoders.load_encoder(sample.encoder(f"local-dir:{tmp_path}"), "cpu")
    texts, images = ["a red square", "Two dogs in the snow."], [striped("red"), striped("blue")]
    assert np.vecdot(other.embed_texts(texts), siglip.embed_texts(texts)).min() > 0.999
    assert np.vecdot(other.embed_images(images), siglip.embed_images(images)).min() > 0.999


def open_clip_spec(model, **fields):
    return EncoderSpec(name="x", title="X", library="open_clip", model=model, **fields)


def test_open_clip_takes_weights_tokenizer_and_transform_from_one_checkpoint(tmp_path):
    open_clip, safetensors = need("open_clip"), need("safetensors.torch")
    config = {
        "embed_dim": 8,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
        "text_cfg": {"context_length": 6, "width": 16, "heads": 1, "layers": 1},
    }
    torch.manual_seed(0)
    model = open_clip.CLIP(**config).eval()
    safetensors.save_file(model.state_dict(), tmp_path / "open_clip_model.safetensors")
    whole = {"model_cfg": config, "preprocess_cfg": {"resize_mode": "squash"}}
    (tmp_path / "open_clip_config.json").write_text(json.dumps(whole))
    encoder = encoders.load_encoder(open_clip_spec(f"local-dir:{tmp_path}"), "cpu")

    expected = model.encode_text(open_clip.tokenize(["a dog"], 6), normalize=True)
    assert encoder.embed_texts(["a dog"]) == pytest.approx(expected.detach().numpy(), abs=1e-5)
    assert encoder.truncated(["dog " * 4, "dog " * 5]) == [False, True]
    red, blue = encoder.embed_images([striped("red"), striped("blue")])
    assert not np.allclose(red, blue, atol=1e-3)


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"pretrained": "openai"}, "-quickgelu"), ({}, "weights would be random")],
)
def test_open_clip_weights_that_would_load_wrongly_are_refused(fields, message):
    need("open_clip")
    with pytest.raises(ValueError, match=message):
        encoders.load_encoder(open_clip_spec("ViT-B-16", **fields), "cpu")


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert resolve_device("auto") == expected
    with pytest.raises(ValueError, match="'cuda:99' is not available"):
        resolve_device("cuda:99")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 needs an x86 CPU")
def test_int8_suits_so400ms_4304_channels():
    torch, int8 = need("torch"), need("mapapsp_core.extract.models.int8")
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(4304, 64), torch.randn(2, 3, 4304)
    with torch.inference_mode():
        cosines = torch.cosine_similarity(int8.RotatedInt8Linear(layer)(tokens), layer(tokens), -1)
    assert cosines.min() > 0.999
