title: RedCaps
task: memory
reader: caption_table
folder: captions
options: {file: redcaps.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 274496}
downloads:
  - provides: redcaps.tsv.gz
    megabytes: 24
    recipe: redcaps
    checksum: sha256:b9f1238abab25c9241a952ae9bf63173f8b680e2e20b8bd08823221440eab90e
    sources:
      - url: https://github.com/redcaps-dataset/redcaps-dataset.github.io/archive/c9bac2f18dc685040914c9bb667ccee019b91230.zip
        members: '/static/explore/.*\.json$'
        checksum: sha256:e53449e41b0e3e0e86f513a5c2c5ef4dfa5018a78e47f5fa0d8d005b1d09f4d2
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
