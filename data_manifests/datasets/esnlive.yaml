title: e-SNLI-VE
task: matching
stand_in: e-SNLI-VE is not one of the paper's data sets
reader: esnlive
folder: e-snli-ve
options: {images: ../flickr8k/Flicker8k_Dataset, pairs_per_image: 2}
predictors:
  siglip2_b16:
    title: SigLIP 2 B/16
    model: siglip2_b16
    stand_in: SigLIP 2 replaces the paper's predictor
    images: 285
in_domain_memory: flickr8k
mismatched_memory: flowers
related_memory: coco
size: {images: 518, texts: 2000, test: 500}
downloads:
  - provides: ../flickr8k/Flicker8k_Dataset
    megabytes: 1115
    url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_Dataset.zip
    unpack: ../flickr8k
    checksum: md5:f18a1e2920de5bd84dae7cf08ec78978
  - provides: esnlive_dev.csv
    megabytes: 3
    url: https://raw.githubusercontent.com/maximek3/e-ViL/94f17f5/data/esnlive_dev.csv
  - provides: esnlive_test.csv
    megabytes: 3
    url: https://raw.githubusercontent.com/maximek3/e-ViL/94f17f5/data/esnlive_test.csv
