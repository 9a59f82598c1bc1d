title: VALSE relations
task: matching
paper_name: whatsup
stand_in: VALSE relations replaces What'sUp
reader: valse
folder: valse
options: {file: relations.json, images: ../coco/val2017}
predictors:
  siglip2_b16:
    title: SigLIP 2 B/16
    model: siglip2_b16
    stand_in: SigLIP 2 replaces the paper's predictor
    images: 166
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
# It is small and full of near ties: at 8 bits its AURC moves by more than 0.005.
snapshot_bits: {images: 16, pairs: 16}
size: {images: 185, texts: 370, test: 185}
downloads:
  - provides: ../coco/val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: ../coco
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: relations.json
    megabytes: 1
    url: https://raw.githubusercontent.com/Heidelberg-NLP/VALSE/2152d90/data/relations.json
