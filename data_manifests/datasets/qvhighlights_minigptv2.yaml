title: QVHighlights, by MiniGPT-v2
task: memory
reader: caption_table
folder: captions
options: {file: qvhighlights_minigptv2.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 46473}
downloads:
  - provides: qvhighlights_minigptv2.tsv.gz
    megabytes: 16
    recipe: qvhighlights
    checksum: sha256:b51457ed86e6713c542342a62149111b5c8620dd268f12c3e04f931d7b9cf0a0
    sources:
      - url: https://github.com/YoucanBaby/VTG-GPT/archive/9d6606140edb36c89ea5ce96a0dc5e50361d108a.zip
        members: '/data/qvhighlights/caption/test/.*\.jsonl$'
        checksum: sha256:e37c77aaea225fcae73e5ad74f1c96012006104c9f28b08b29482c0cbe5bff63
      - url: https://raw.githubusercontent.com/YoucanBaby/VTG-GPT/9d6606140edb36c89ea5ce96a0dc5e50361d108a/data/qvhighlights/caption/val.zip
        members: '\.jsonl$'
        checksum: sha256:2fdd92a4d6ea492ec109e70a6401f8a60cae9524683bacafb0cd1ee412af4f0b
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
