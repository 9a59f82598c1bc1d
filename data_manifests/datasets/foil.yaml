title: FOIL
task: matching
paper_name: foil
stand_in: VALSE's validated subset replaces the whole of FOIL
reader: valse
folder: valse
options: {file: foil-it.json, images: ../coco/val2017}
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
