title: SugarCrepe
task: matching
paper_name: sugarcrepe
reader: sugarcrepe
folder: sugar-crepe
options:
  subsets: [add_att, add_obj, replace_att, replace_obj, replace_rel, swap_att, swap_obj]
  images: ../coco/val2017
predictors:
  siglip2_b16:
    title: SigLIP 2 B/16
    model: siglip2_b16
    stand_in: SigLIP 2 replaces the paper's predictor
    images: 569
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
size: {images: 1560, texts: 15022, test: 7511}
downloads:
  - provides: ../coco/val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: ../coco
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: add_att.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/add_att.json
  - provides: add_obj.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/add_obj.json
  - provides: replace_att.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/replace_att.json
  - provides: replace_obj.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/replace_obj.json
  - provides: replace_rel.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/replace_rel.json
  - provides: swap_att.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/swap_att.json
  - provides: swap_obj.json
    megabytes: 1
    url: https://raw.githubusercontent.com/RAIVNLab/sugar-crepe/0047054/data/swap_obj.json
