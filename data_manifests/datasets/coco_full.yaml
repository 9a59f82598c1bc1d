name: coco
title: MS-COCO
task: captioning
paper_name: coco
reader: coco_2017
folder: coco
options: {memory_images: 118287}
validation_images: 1000
predictors:
  blip2:
    title: BLIP-2
    model: blip2
    paper_name: blip2
    negatives: [all_nouns, one_noun, qwen_2_5_3b, phi_3_5, qwen_2_5_7b, llama_3_8b]
  blip: {title: BLIP, model: blip, paper_name: blip}
  internvl_3_5: {title: InternVL3.5, model: internvl_3_5, paper_name: internvl_3_5}
  qwen_2_5_vl: {title: Qwen2.5-VL, model: qwen_2_5_vl_7b, paper_name: qwen_2_5_vl}
mismatched_memory: flowers
related_memory: flickr30k
size: {images: 123287, texts: 590000, test: 6000}
downloads:
  - provides: annotations/captions_val2017.json
    megabytes: 253
    url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
    unpack: .
    checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
  - provides: val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: .
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: train2017
    megabytes: 19300
    url: http://images.cocodataset.org/zips/train2017.zip
    unpack: .
    checksum: sha256:69a8bb58ea5f8f99d24875f21416de2e9ded3178e903f1f7603e283b9e06d929
