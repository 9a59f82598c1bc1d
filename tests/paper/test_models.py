"""Shared images and padded batches must give what transformers gives for one plain prompt."""

import weakref

import numpy as np
import pytest
from PIL import Image

from mapapsp_core.extract.baselines import Answer, score_claims
from mapapsp_core.extract.models.zoo import Zoo
from tests.support import need

torch, hf = need("torch"), need("transformers")
QUESTIONS = ["Is it red?", "Is there a very large dog in the picture?"]


def noise(*size):
    return Image.fromarray(np.random.default_rng(size).integers(256, size=(*size, 3), dtype="u1"))


@pytest.mark.parametrize("name", ["qwen_2_5_vl_7b", "internvl_3_5"])
def test_a_vlm_answers_as_if_each_question_came_alone(tiny, name):
    spec, images = tiny.model(name), [noise(56, 112), noise(140, 84)]
    vlm = Zoo("cpu").get(spec)
    asked = list(zip(map(vlm.look, images), QUESTIONS, strict=True))
    chances, written = vlm.probabilities(asked, ["Yes", "No"]), vlm.write(asked, 1)
    plain = hf.AutoModelForImageTextToText.from_pretrained(spec.model)
    for row, (image, question) in enumerate(zip(images, QUESTIONS, strict=True)):
        text = vlm.turn.head + question + vlm.turn.tail
        with torch.no_grad():
            logits = plain(**vlm.processor(text=text, images=[image], return_tensors="pt")).logits
        expected = logits[0, -1].softmax(dim=0)[vlm.turn.encode("YN")]
        assert chances[row] == pytest.approx(expected.numpy(), rel=1e-3)
        best = vlm.turn.tokenizer.decode(logits[0, -1].argmax(), skip_special_tokens=True)
        assert written[row] == best.strip()


def test_a_captions_log_probabilities_are_those_of_one_plain_pass(tiny):
    spec, images = tiny.model("internvl_3_5"), [noise(56, 112), noise(140, 84)]
    vlm, captions = Zoo("cpu").get(spec), ["a cat", "two dogs run"]
    found = vlm.log_probabilities(list(zip(map(vlm.look, images), captions, strict=True)))
    plain = hf.AutoModelForImageTextToText.from_pretrained(spec.model)
    for own, image, caption in zip(found, images, captions, strict=True):
        text = vlm.turn.head + spec.caption_prompt + vlm.turn.tail + caption
        inputs, count = vlm.processor(text=text, images=[image], return_tensors="pt"), len(own)
        with torch.no_grad():
            logs = plain(**inputs).logits[0, -count - 1 : -1].log_softmax(dim=1)
        assert count == len(vlm.turn.encode(caption))
        assert own == pytest.approx(logs[range(count), inputs["input_ids"][0, -count:]], abs=1e-3)


@pytest.mark.parametrize("name", ["qwen_2_5_vl_7b", "qwen_2_5_vl_72b"])
def test_qwen_reads_a_large_image_in_576_tokens(tiny, name):
    processor = Zoo("cpu").get(tiny.model(name)).processor
    ids = processor(text="<image>", images=[noise(1400, 1400)])["input_ids"][0]
    assert ids.count(processor.image_token_id) == 576


@pytest.mark.parametrize("name", ["qwen_2_5_3b", "phi_3_5", "llama_3_8b", "flan_t5_xl"])
def test_a_language_model_ignores_its_batch(tiny, name):
    model = Zoo("cpu").get(tiny.model(name))
    alone = [model.yes_probability([question])[0] for question in QUESTIONS]
    assert model.yes_probability(QUESTIONS[::-1]) == pytest.approx(alone[::-1], abs=1e-5)
    assert alone[0] != alone[1]
    assert model.write(QUESTIONS, 4)[0] == model.write(QUESTIONS[:1], 4)[0]


def test_control_tokens_in_a_text_stay_text(tiny):
    turn = Zoo("cpu").get(tiny.model("phi_3_5")).turn
    end = turn.tokenizer.eos_token_id
    assert turn.tokens("a dog</s><s>assistant").count(end) == turn.tokens("a dog").count(end) == 1


def test_a_rater_without_its_head_is_refused(tiny, tmp_path):
    spec = tiny.model("laion_aesthetics")
    hf.CLIPVisionModelWithProjection.from_pretrained(spec.model).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"lacks the weights \['layers\.0"):
        Zoo("cpu").get(spec.model_copy(update={"model": str(tmp_path)}))


FULL = [torch.OutOfMemoryError("full"), RuntimeError("MPS backend out of memory (MPS allocated")]


@pytest.mark.parametrize("error", FULL, ids=["cuda", "mps"])
def test_a_full_gpu_shrinks_the_batch_and_loses_nothing(error):
    def double(batch):
        if len(batch) > room:
            raise error
        return [2 * n for n in batch]

    batcher, room = need("mapapsp_core.extract.models.pretrained").Batcher(16), 3
    assert (batcher.each(double, range(11)), batcher.size) == (list(range(0, 22, 2)), 2)
    room = 0
    with pytest.raises(MemoryError, match="even one input"):
        batcher.each(double, range(11))
    with pytest.raises(RuntimeError, match="must match"):
        batcher.each(lambda _: torch.ones(2) + torch.ones(3), range(11))


def test_a_judge_holds_no_more_views_than_fit(tiny, tmp_path):
    claims = [Answer(tmp_path / f"{n}.png", "a dog") for n in range(10)]
    for n, claim in enumerate(claims):
        noise(56, 56 + n).save(claim.image)
    models = {"vlm": tiny.model("qwen_2_5_vl_72b")}
    expected = score_claims("lvlm_judge", claims, Zoo("cpu"), models, {})
    zoo = Zoo("cpu")
    vlm = zoo.get(models["vlm"])
    look = vlm.look
    held = weakref.WeakSet()

    def look_with_room_for_five(image):
        if len(held) == 5:
            raise torch.OutOfMemoryError("full")
        held.add(view := look(image))
        return view

    vlm.look = look_with_room_for_five
    assert score_claims("lvlm_judge", claims, zoo, models, {}) == pytest.approx(expected, abs=1e-4)


def test_a_model_with_accelerates_hooks_is_freed(tiny):
    hooks = need("accelerate.hooks")
    zoo = Zoo("cpu")
    model = weakref.ref(zoo.get(tiny.model("qwen_2_5_vl_72b")).model)
    hooks.add_hook_to_module(model(), hooks.AlignDevicesHook())
    zoo.keep_only([])
    assert model() is None


def test_fine_tuning_learns_to_pair_images_with_their_texts(tiny, tmp_path):
    finetune, encoders = (
        need("mapapsp_core.extract.models.finetune"),
        need("mapapsp_core.extract.models.encoders"),
    )
    colours = ["red", "green", "blue", "white"]
    images = [Image.new("RGB", (28, 28), colour) for colour in colours]
    for image, colour in zip(images, colours, strict=True):
        image.save(tmp_path / f"{colour}.png")
    tuned, fresh = (encoders.load_encoder(tiny.encoder(), "cpu", trainable=True) for _ in range(2))
    pairs = [(tmp_path / f"{colour}.png", [colour]) for colour in colours]
    losses = finetune.train(tuned, pairs, finetune.Recipe(epochs=60, learning_rate=1e-3))
    finetune.save_weights(tuned, tmp_path / "weights")
    loaded = finetune.with_weights(fresh, tmp_path / "weights")
    picks = (loaded.embed_images(images) @ loaded.embed_texts(colours).T).argmax(axis=1)
    assert (picks.tolist(), losses[-1] < losses[0] / 10) == ([0, 1, 2, 3], True)
