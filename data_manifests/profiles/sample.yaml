# A sample of the benchmarks, small enough that its features are committed.
encoders: [siglip_b16, siglip_so400m]
partial_encoders: {siglip_so400m: {images: 500, shots: 5}}
datasets: [coco, flickr8k, flowers, pets, ucf101, sugarcrepe, valse_relations, vl_checklist_on_coco,
  foil, esnlive, coco_truth, nih_cxr14, chest_xray, photographs, gallery, gallery_memory, cc3m,
  coco_train, flickr30k_captions,
  redcaps, cc3m_train, qvhighlights_minigptv2, charades_blip, voc_blip2, nocaps, activitynet]
swapped:
  coco_swapped: {title: MS-COCO swapped, of: coco}
  flickr8k_swapped: {title: Flickr8k swapped, of: flickr8k}
  coco_swapped_far: {title: MS-COCO swapped far, of: coco, passed_over: 5}
  flickr8k_swapped_far: {title: Flickr8k swapped far, of: flickr8k, passed_over: 5}
checker: siglip2_b16
generic_memory: cc3m
large_memories:
  coco: [coco_train]
  flickr8k: [flickr30k_captions]
  cc3m: [cc3m, redcaps, cc3m_train, qvhighlights_minigptv2, charades_blip, voc_blip2, nocaps,
    activitynet]
largest_memory: 300000
store: ../snapshot
splits: ../splits/sample
judged: {coco: 300, sugarcrepe: 300, ucf101: 300}
judged_predictors: {coco: show_and_tell}
baselines:
  vqascore:
    method: vqascore
    models: {vlm: smolvlm_256m}
    stand_in: SmolVLM-256M replaces CLIP-FlanT5-XXL
  seetrue:
    method: seetrue
    models: {vlm: smolvlm_256m, language: flan_t5_base}
    stand_in: SmolVLM-256M and Flan-T5 base replace PaLI-17B and T5-XXL
  lvlm_judge:
    method: lvlm_judge
    models: {vlm: smolvlm_256m}
    setting: {judge: smolvlm_256m}
    stand_in: SmolVLM-256M replaces Qwen2.5-VL
  recoverr:
    method: recoverr
    models: {vlm: smolvlm_256m, language: flan_t5_base, detector: detr_resnet50}
    options: {rounds: 1, questions: 1}
    stand_in: small models ask one question, in place of up to ten rounds of ten
  geneval:
    method: geneval
    models: {detector: detr_resnet50}
    stand_in: DETR replaces Mask2Former
  aesthetics:
    method: aesthetics
    stand_in: colourfulness replaces a trained aesthetics model
