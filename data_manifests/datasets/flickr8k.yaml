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
mismatched_memory: flowers
related_memory: coco
