title: Flickr8k
task: captioning
paper_name: flickr30k
stand_in: Flickr8k replaces Flickr30k
reader: flickr8k
folder: flickr8k
memory_stand_in: the memory holds Flickr8k's training captions
predictors:
  blip2:
    title: BLIP-2 zero-shot
    file: predictions/blip2.csv
    column: base_caption
    paper_name: blip2
    controls: {all_nouns: 10, same_kind: 3}
  blip2_lora:
    title: BLIP-2 tuned
    file: predictions/blip2.csv
    column: lora_caption
    images: 500
    stand_in: BLIP-2 tuned on Flickr8k replaces the paper's captioner
  blip_large:
    title: BLIP large
    model: blip_large
    images: 500
    paper_name: blip
    stand_in: BLIP large (470M parameters) replaces the paper's BLIP with ViT-B
mismatched_memory: flowers
related_memory: coco
size: {images: 2500, texts: 28000, test: 1500}
# The archives are a widely used mirror.
downloads:
  - provides: Flicker8k_Dataset
    megabytes: 1115
    url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_Dataset.zip
    unpack: .
    checksum: md5:f18a1e2920de5bd84dae7cf08ec78978
  - provides: Flickr8k_text/Flickr8k.token.txt
    megabytes: 2
    url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
    unpack: Flickr8k_text
    checksum: md5:bf6c1abcb8e4a833b7f922104de18627
  - provides: predictions/blip2.csv
    megabytes: 1
    url: https://raw.githubusercontent.com/Tiezhu-233/LoRA-BLIP2-Flickr8K/d9a1517/docs/generated_captions_comparison.csv
