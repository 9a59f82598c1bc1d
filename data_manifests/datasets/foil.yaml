title: FOIL
task: matching
paper_name: foil
stand_in: VALSE's validated subset replaces the whole of FOIL
reader: valse
folder: valse
options: {file: foil-it.json, images: ../coco/val2017}
predictors:
  siglip2_b16:
    title: SigLIP 2 B/16
    model: siglip2_b16
    stand_in: SigLIP 2 replaces the paper's predictor
    images: 74
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
size: {images: 75, texts: 150, test: 75}
downloads:
  - provides: ../coco/val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: ../coco
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: foil-it.json
    megabytes: 1
    url: https://raw.githubusercontent.com/Heidelberg-NLP/VALSE/2152d90/data/foil-it.json
