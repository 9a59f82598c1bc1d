title: e-SNLI-VE
task: matching
paper_name: vl_checklist
stand_in: e-SNLI-VE replaces VL-Checklist
reader: esnlive
folder: e-snli-ve
options: {images: ../flickr8k/Flicker8k_Dataset, pairs_per_image: 2}
in_domain_memory: flickr8k
mismatched_memory: flowers
related_memory: coco
