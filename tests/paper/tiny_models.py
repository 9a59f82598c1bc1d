"""A tiny checkpoint with random weights for each architecture that the paper profile names."""

import json

import open_clip
import safetensors.torch
import timm
import torch
import transformers as hf
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from mapapsp_core.extract.models.vision import _RatedCLIP

LAYER = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
TOWER = LAYER | {"num_attention_heads": 2}
EYE = TOWER | {"image_size": 28, "patch_size": 14}
SQUARE = {"size": {"height": 28, "width": 28}}
CONTROL = ["<pad>", "<s>", "</s>", "<image>", "<img>", "</img>", "<video>"]
PAD, START, END, IMAGE, IMAGE_START, IMAGE_END, VIDEO = range(len(CONTROL))
WORDS = {"vocab_size": 280, "pad_token_id": PAD, "bos_token_id": START, "eos_token_id": END}
DECODER = TOWER | WORDS | {"num_key_value_heads": 1, "initializer_range": 0.3}
CHAT = (
    "{% for m in messages %}<s>user\n{% if m.content is string %}{{ m.content }}{% else %}"
    "{% for c in m.content %}{{ 'PICTURE' if c.type == 'image' else c.text }}{% endfor %}"
    "{% endif %}</s>{% endfor %}<s>assistant{{ '\\n' }}"
)


def tokenizer(**more):
    """One token for each byte."""
    alphabet = [*CONTROL, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    bytewise = Tokenizer(models.BPE({token: n for n, token in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.post_processor, bytewise.decoder = processors.ByteLevel(), decoders.ByteLevel()
    bytewise.add_special_tokens(CONTROL)
    marks = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=bytewise, chat_template=CHAT, **marks, **more
    )


def siglip():
    text = TOWER | WORDS | {"max_position_embeddings": 64}
    model = hf.SiglipModel(hf.SiglipConfig(text_config=text, vision_config=EYE))
    return model, hf.SiglipProcessor(hf.SiglipImageProcessor(**SQUARE), tokenizer())


def blip():
    text = TOWER | WORDS | {"sep_token_id": END, "encoder_hidden_size": 32}
    model = hf.BlipForConditionalGeneration(hf.BlipConfig(text_config=text, vision_config=EYE))
    return model, hf.BlipProcessor(hf.BlipImageProcessor(**SQUARE), tokenizer())


def blip2():
    opt = TOWER | WORDS | {"model_type": "opt", "ffn_dim": 32, "word_embed_proj_dim": 32}
    config = hf.Blip2Config(
        vision_config=EYE,
        qformer_config=TOWER,
        text_config=opt,
        num_query_tokens=2,
        image_token_index=IMAGE,
    )
    processor = hf.Blip2Processor(hf.BlipImageProcessor(**SQUARE), tokenizer(), num_query_tokens=2)
    return hf.Blip2ForConditionalGeneration(config), processor


def internvl():
    config = hf.InternVLConfig(
        vision_config=EYE,
        text_config=DECODER | {"model_type": "qwen3", "head_dim": 16},
        image_token_id=IMAGE,
        image_seq_length=1,
    )
    marks = {"start_image_token": "<img>", "end_image_token": "</img>", "video_token": "<video>"}
    processor = hf.InternVLProcessor(
        hf.GotOcr2ImageProcessor(**SQUARE),
        tokenizer(extra_special_tokens=marks | {"context_image_token": "<image>"}),
        hf.InternVLVideoProcessor(),
        image_seq_length=1,
        chat_template=CHAT.replace("PICTURE", "<image>"),
    )
    return hf.InternVLForConditionalGeneration(config), processor


def qwen_vl():
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    eye = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2}
    config = hf.Qwen2_5_VLConfig(
        text_config=DECODER | {"rope_parameters": rope},
        vision_config=eye | {"out_hidden_size": 32, "fullatt_block_indexes": [0]},
        image_token_id=IMAGE,
        video_token_id=VIDEO,
        vision_start_token_id=IMAGE_START,
        vision_end_token_id=IMAGE_END,
    )
    processor = hf.Qwen2_5_VLProcessor(
        hf.Qwen2VLImageProcessor(),
        tokenizer(extra_special_tokens={"image_token": "<image>", "video_token": "<video>"}),
        hf.Qwen2VLVideoProcessor(),
        chat_template=CHAT.replace("PICTURE", "<img><image></img>"),
    )
    return hf.Qwen2_5_VLForConditionalGeneration(config), processor


def causal(model_type):
    config = hf.AutoConfig.for_model(model_type, **DECODER)
    return lambda: (hf.AutoModelForCausalLM.from_config(config), tokenizer())


def t5():
    sizes = {"d_model": 32, "d_ff": 32, "d_kv": 16, "num_layers": 1, "num_heads": 2}
    config = hf.T5Config(**sizes, **WORDS, decoder_start_token_id=PAD)
    return hf.T5ForConditionalGeneration(config), tokenizer()


def dinov2():
    crop = {"size": {"shortest_edge": 28}, "crop_size": 28}
    return hf.Dinov2Model(hf.Dinov2Config(**EYE)), hf.BitImageProcessor(**crop)


def mask2former():
    stages = [f"stage{n}" for n in range(1, 5)]
    swin = hf.SwinConfig(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, out_features=stages)
    widths = dict.fromkeys(["feature_size", "mask_feature_size", "hidden_dim"], 32)
    config = hf.Mask2FormerConfig(
        backbone_config=swin,
        **widths,
        encoder_layers=1,
        decoder_layers=2,
        num_queries=3,
        id2label={0: "person", 1: "dog"},
    )
    processor = hf.Mask2FormerImageProcessor(size={"height": 64, "width": 64})
    return hf.Mask2FormerForUniversalSegmentation(config), processor


def rater():
    crop = {"size": {"shortest_edge": 28}, "crop_size": 28}
    return _RatedCLIP(hf.CLIPVisionConfig(**EYE, projection_dim=8)), hf.CLIPImageProcessor(**crop)


@timm.models.register_model
def eva02_one_layer(**options):
    return timm.models.eva.eva02_tiny_patch14_224(depth=1, img_size=28, **options)


TRANSFORMERS = {
    "siglip_b16": siglip,
    "siglip_so400m": siglip,
    "siglip2_b16": siglip,
    "blip": blip,
    "blip2": blip2,
    "internvl_3_5": internvl,
    "qwen_2_5_vl_7b": qwen_vl,
    "qwen_2_5_vl_72b": qwen_vl,
    "smolvlm_256m": qwen_vl,  # the real one has its own tests
    "qwen_2_5_3b": causal("qwen2"),
    "qwen_2_5_7b": causal("qwen2"),
    "phi_3_5": causal("phi3"),
    "llama_3_8b": causal("llama"),
    "flan_t5_xl": t5,
    "dinov2_small": dinov2,
    "mask2former": mask2former,
    "laion_aesthetics": rater,
}


def save(name, folder):
    """Write the checkpoint that replaces the manifest `name`, and return its `model` field."""
    torch.manual_seed(len(name))
    if name not in TRANSFORMERS:
        return _save_open_clip(name, folder)
    for part in TRANSFORMERS[name]():
        part.save_pretrained(folder)
    return str(folder)


def _save_open_clip(name, folder):
    folder.mkdir(parents=True)
    eye = {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16}
    text = {"context_length": 16, "width": 16, "heads": 1, "layers": 1}
    if name.startswith("eva02"):
        eye = {"image_size": 28, "timm_model_name": "eva02_one_layer", "timm_pool": "token"}
    if name == "biomedclip":
        hf.BertConfig(**TOWER, vocab_size=280).save_pretrained(folder)
        tokenizer().save_pretrained(folder)
        eye = {"image_size": 160, "timm_model_name": "test_vit"}
        text = dict.fromkeys(["hf_model_name", "hf_tokenizer_name"], str(folder))
        text |= {"hf_pooler_type": "cls_last_hidden_state_pooler", "context_length": 32}
        text |= {"hf_model_pretrained": False}
    config = {"embed_dim": 8, "vision_cfg": eye, "text_cfg": text}
    custom = not name.startswith("openclip")
    model = (open_clip.CustomTextCLIP if custom else open_clip.CLIP)(**config)
    safetensors.torch.save_file(model.state_dict(), folder / "open_clip_model.safetensors")
    whole = {"model_cfg": config | {"custom_text": custom}}
    (folder / "open_clip_config.json").write_text(json.dumps(whole))
    return f"local-dir:{folder}"
