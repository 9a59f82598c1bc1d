# Long captions: Li et al. 2023 (POPE), Huang et al. 2024 (OPERA) and Yue et al. 2024.
# Nebula: Matsuda, Wada and Sugiura 2024. CHAIR's words: Rohrbach et al. 2018.
title: COCO, other captions
task: captioning
purpose: truth
reader: coco_truth
folder: coco_truth
options:
  coco: ../coco
  nebula: nebula_test.json
  long:
    InstructBLIP (POPE 1): pope/Instruction1_instructblip.json
    InstructBLIP (POPE 2): pope/Instruction2_instructblip.json
    LLaVA (POPE 1): pope/Instruction1_llava.json
    LLaVA (POPE 2): pope/Instruction2_llava.json
    MiniGPT-4 (POPE 1): pope/Instruction1_minigpt-4.json
    MiniGPT-4 (POPE 2): pope/Instruction2_minigpt-4.json
    MMGPT (POPE 1): pope/Instruction1_mmgpt.json
    MMGPT (POPE 2): pope/Instruction2_mmgpt.json
    mPLUG-Owl (POPE 1): pope/Instruction1_mplug.json
    mPLUG-Owl (POPE 2): pope/Instruction2_mplug.json
    InstructBLIP (OPERA): opera/instructblip/greedy.jsonl
    LLaVA-1.5 (OPERA): opera/llava-1.5/greedy.jsonl
    MiniGPT-4 (OPERA): opera/minigpt4/greedy.jsonl
    Shikra (OPERA): opera/shikra/greedy.jsonl
    LLaVA-1.5 7B: less_is_more/r1-llava1.5-7b.jsonl
    LLaVA-1.5 13B: less_is_more/r7-llava1.5-13b.jsonl
    MiniGPT-v2: less_is_more/r11-minigptv2.jsonl
pools:
  long: {title: long captions}
  sentences: {title: their sentences, sentences_of: long}
  nebula: {title: Nebula, loss: people}
detector: detr_resnet50
in_domain_memory: coco
# The long captions are many, and their AURCs move by less than 0.005. Nebula's move by more.
snapshot_bits:
  {predictions-long: 4, negatives-long-all_nouns: 2, negatives-sentences-all_nouns: 2}
size: {images: 574, texts: 27000, test: 471}
downloads:
  - provides: ../coco/annotations/captions_val2017.json
    megabytes: 253
    url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
    unpack: ../coco
    checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
  - provides: ../coco/val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: ../coco
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: pope/Instruction1_instructblip.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction1_instructblip.json
  - provides: pope/Instruction2_instructblip.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction2_instructblip.json
  - provides: pope/Instruction1_llava.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction1_llava.json
  - provides: pope/Instruction2_llava.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction2_llava.json
  - provides: pope/Instruction1_minigpt-4.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction1_minigpt-4.json
  - provides: pope/Instruction2_minigpt-4.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction2_minigpt-4.json
  - provides: pope/Instruction1_mmgpt.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction1_mmgpt.json
  - provides: pope/Instruction2_mmgpt.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction2_mmgpt.json
  - provides: pope/Instruction1_mplug.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction1_mplug.json
  - provides: pope/Instruction2_mplug.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RUCAIBox/POPE/3df3ba1/caption_data/Instruction2_mplug.json
  - provides: opera/instructblip/greedy.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/shikiw/OPERA/61426ef/log/chair_eval_results/instructblip/greedy.jsonl
  - provides: opera/llava-1.5/greedy.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/shikiw/OPERA/61426ef/log/chair_eval_results/llava-1.5/greedy.jsonl
  - provides: opera/minigpt4/greedy.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/shikiw/OPERA/61426ef/log/chair_eval_results/minigpt4/greedy.jsonl
  - provides: opera/shikra/greedy.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/shikiw/OPERA/61426ef/log/chair_eval_results/shikra/greedy.jsonl
  - provides: less_is_more/r1-llava1.5-7b.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/yuezih/less-is-more/f26e187/CHAIR-eval/data/Table1-results/r1-llava1.5-7b.jsonl
  - provides: less_is_more/r7-llava1.5-13b.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/yuezih/less-is-more/f26e187/CHAIR-eval/data/Table1-results/r7-llava1.5-13b.jsonl
  - provides: less_is_more/r11-minigptv2.jsonl
    megabytes: 1
    url: https://raw.githubusercontent.com/yuezih/less-is-more/f26e187/CHAIR-eval/data/Table1-results/r11-minigptv2.jsonl
  - provides: nebula_test.json
    megabytes: 1
    url: https://raw.githubusercontent.com/hjkim811/EXPERT/74bbef4/annotations/nebula_test.json
  - provides: synonyms.txt
    megabytes: 1
    url: https://raw.githubusercontent.com/LisaAnne/Hallucination/6e4d33c/data/synonyms.txt
