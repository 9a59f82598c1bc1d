import json
import platform

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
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


@pytest.fixture(scope="module")
def processor(siglip):
    source = siglip.spec.model
    return need("transformers").AutoProcessor.from_pretrained(source, revision=siglip.spec.revision)


def test_siglip_equals_transformers_own_forward_pass(siglip, processor):
    noise = np.random.default_rng(0).integers(256, size=(301, 199, 3), dtype="u1")
    texts, images = ["a red square", "a blue square"], [striped("red"), Image.fromarray(noise)]
    inputs = processor(text=texts, images=images, padding="max_length", return_tensors="pt")
    spec = siglip.spec
    plain = need("transformers").AutoModel.from_pretrained(spec.model, revision=spec.revision)
    with torch.no_grad():
        expected = plain(**inputs)
    assert isinstance(siglip, encoders.SiglipEncoder)
    assert plain.num_parameters() == spec.parameters
    assert siglip.embed_texts(texts) == pytest.approx(expected.text_embeds.numpy(), abs=1e-5)
    assert siglip.embed_images(images) == pytest.approx(expected.image_embeds.numpy(), abs=1e-5)


@given(st.text())
@example("A <UNK> on a table</s>, \u2581and \ufb01ve \u00a8 caf\u00e9s: \u4e2d\u6587!")
@example("dog " * 80)
@example("<unk> " * 80)
def test_siglips_tokens_are_transformers_own(siglip, processor, text):
    how = {"padding": "max_length", "truncation": True}
    expected = processor.tokenizer([text.lower()], **how)["input_ids"]
    assert siglip.prepare_texts([text])[0].tolist() == expected


@pytest.fixture(scope="module")
def siglip_2s_tokenizers(siglip, sample):
    spec = sample.encoder(sample.checker)
    theirs = need("transformers").AutoTokenizer.from_pretrained(spec.model, revision=spec.revision)
    return encoders.siglip_tokenizer(spec, 64), theirs


@given(st.text())
@example("A <UNK> on a  table</s>,\n\u2581and \ufb01ve \u00a8 caf\u00e9s: \u4e2d\u6587! <b>")
@example(" a photo of  12 t-shirts. ")
@example("dog " * 80)
def test_siglip_2s_tokens_are_transformers_own(siglip_2s_tokenizers, text):
    ours, theirs = siglip_2s_tokenizers
    expected = theirs([text.lower()], padding="max_length", truncation=True, max_length=64)
    assert type(ours).__name__ == "PieceTokenizer"
    assert ours([text])[0].tolist() == expected["input_ids"]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_keeps_siglips_vectors(siglip, dtype):
    """A processor without these types is very slow with them, so only one text is tried."""
    half = encoders.load_encoder(siglip.spec, "cpu")
    half.half_type, texts = dtype, ["two dogs play in the snow"]
    (rough,), (exact,) = half.embed_texts(texts, half=True), siglip.embed_texts(texts)
    assert rough @ exact > 0.9995
    assert rough != pytest.approx(exact, abs=1e-5)
    assert half.embed_texts(texts) == pytest.approx(siglip.embed_texts(texts), abs=1e-5)


@pytest.fixture
def tiny(tmp_path):
    """Two layers with large weights, saved in shards. The patches do not fill its images."""
    models, hf = need("tests.paper.tiny_models"), need("transformers")
    torch.manual_seed(0)
    deeper = {"num_hidden_layers": 2}
    text = models.TOWER | models.WORDS | deeper | {"max_position_embeddings": 16}
    eye = models.EYE | deeper | {"image_size": 30}
    model = hf.SiglipModel(hf.SiglipConfig(text_config=text, vision_config=eye))
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path, max_shard_size="100KB")
    transform = hf.SiglipImageProcessor(
        size={"height": 30, "width": 30}, resample=2, image_mean=[0.2, 0.4, 0.6]
    )
    hf.SiglipProcessor(transform, models.tokenizer()).save_pretrained(tmp_path)
    return EncoderSpec(name="e", title="", library="transformers", model=str(tmp_path))


@pytest.mark.parametrize(("half", "least"), [(False, 0.999999), (True, 0.999)])
def test_another_siglip_agrees_before_and_after_its_layers_are_kept(tiny, monkeypatch, half, least):
    monkeypatch.setattr(encoders, "has_half", lambda _: True)
    ours, theirs = (encoders.load_encoder(tiny, "cpu", trainable=flag) for flag in (False, True))
    images = [striped(colour) for colour in ("red", "blue")] * 12 + [Image.new("L", (9, 9), 99)]
    texts = [f"Text {'long ' * number}" for number in range(25)]
    assert (type(ours), type(theirs)) == (encoders.SiglipEncoder, encoders.TransformersEncoder)
    assert np.vecdot(ours.embed_images(images, half), theirs.embed_images(images)).min() > least
    assert np.vecdot(ours.embed_texts(texts, half), theirs.embed_texts(texts)).min() > least


def test_an_unusual_siglip_is_left_to_transformers(tiny, tmp_path):
    config = json.loads((tmp_path / "config.json").read_bytes())
    config["text_config"]["hidden_act"] = "relu"
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert isinstance(encoders.load_encoder(tiny, "cpu"), encoders.TransformersEncoder)
    with pytest.raises(ValueError, match="int8 needs a SigLIP"):
        encoders.load_encoder(tiny, "cpu", int8=True)


def test_a_texts_vector_does_not_depend_on_its_batch(siglip):
    together = siglip.embed_texts(["a dog", "a very long caption " * 8])
    assert together[0] == pytest.approx(siglip.embed_texts(["a dog"])[0], abs=1e-5)


def test_wide_images_are_squashed_and_not_cropped(siglip):
    images = siglip.embed_images([striped("red"), striped("blue")])
    texts = siglip.embed_texts(["red and grey stripes", "blue and grey stripes"])
    assert (images @ texts.T).argmax(axis=1).tolist() == [0, 1]


def test_cut_texts_are_reported_at_the_checkpoints_length(siglip):
    assert siglip.prepare_texts(["dog " * 63, "dog " * 64])[1] == [False, True]  # and an end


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
    assert encoder.prepare_texts(["dog " * 4, "dog " * 5])[1] == [False, True]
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
        ours = int8.RotatedInt8Linear(layer.weight, layer.bias, gelu=False)
        cosines = torch.cosine_similarity(ours(tokens), layer(tokens), -1)
    assert cosines.min() > 0.999


def test_a_naflex_checkpoint_is_refused(tmp_path):
    models, hf = need("tests.paper.tiny_models"), need("transformers")
    towers = {"text_config": models.TOWER | models.WORDS, "vision_config": models.TOWER}
    hf.Siglip2Model(hf.Siglip2Config(**towers)).save_pretrained(tmp_path)
    hf.Siglip2Processor(hf.Siglip2ImageProcessor(), models.tokenizer()).save_pretrained(tmp_path)
    spec = EncoderSpec(name="e", title="", library="transformers", model=str(tmp_path))
    with pytest.raises(ValueError, match="a fixed resolution, and not NaFlex"):
        encoders.load_encoder(spec, "cpu")


def test_convolutions_are_not_rounded_to_tf32(tiny):
    encoder, allowed = encoders.load_encoder(tiny, "cpu", trainable=True), []
    convolution = encoder.model.vision_model.embeddings.patch_embedding
    convolution.register_forward_hook(lambda *_: allowed.append(torch.backends.cudnn.allow_tf32))
    encoder.embed_images([striped("red")])
    assert (allowed, torch.backends.cudnn.allow_tf32) == ([False], True)


@pytest.mark.parametrize("model", ["someone/their-clip", "hf-hub:someone/their-clip"])
def test_a_model_that_cannot_be_downloaded_is_named(sample, monkeypatch, model):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match=f"^{model} could not be loaded"):
        encoders.load_encoder(sample.encoder(model), "cpu")
