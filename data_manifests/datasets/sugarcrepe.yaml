title: SugarCrepe
task: matching
paper_name: sugarcrepe
reader: sugarcrepe
folder: sugar-crepe
options:
  subsets: [add_att, add_obj, replace_att, replace_obj, replace_rel, swap_att, swap_obj]
  images: ../coco/val2017
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
