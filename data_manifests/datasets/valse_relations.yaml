title: VALSE relations
task: matching
paper_name: whatsup
stand_in: VALSE relations replaces What'sUp
reader: valse
folder: valse
options: {file: relations.json, images: ../coco/val2017}
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
