name: foil
title: FOIL
task: matching
paper_name: foil
reader: foil
folder: foil
options: {images: ../coco/val2014}
# It has no training part, so COCO's captions are its in-domain memory.
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr30k
size: {images: 32150, texts: 198960, test: 99480}
downloads:
  - provides: foilv1.0_test_2017.json
    megabytes: 45
    url: https://www.dropbox.com/s/u4ntgo73szg6yai/foilv1.0_test_2017.json?dl=1
  - provides: ../coco/val2014
    megabytes: 6600
    url: http://images.cocodataset.org/zips/val2014.zip
    unpack: ../coco
    checksum: sha256:fe9be816052049c34717e077d9e34aa60814a55679f804cd043e3cbee3b9fde0
