title: nocaps
task: memory
reader: caption_table
folder: captions
options: {file: nocaps.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 24964}
downloads:
  - provides: nocaps.tsv.gz
    megabytes: 3
    recipe: nocaps
    checksum: sha256:2ec5d23592928a66b8115086a38f34abc257850e442e6f017ecc0a689ef9d1a6
    sources:
      - url: https://raw.githubusercontent.com/DavidMChan/aloha/7da6b90ebe392228ea532a84d78eab830c2b3cb2/data/nocaps-val-foil.json
        checksum: sha256:ec15966bbaf4ba7faa5cb3eb6a5ebbd4b38bc3345de42b7f0e5f6cc333f642ca
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
