title: CC3M training captions
task: memory
reader: caption_table
folder: captions
options: {file: cc3m_train.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 6897}
downloads:
  - provides: cc3m_train.tsv.gz
    megabytes: 1
    recipe: cc3m_train
    checksum: sha256:c5493d2e74524dc73da7c0e31260d1d6d8d7dbcdec4e7751b98a11676db7ebd0
    sources:
      - url: https://raw.githubusercontent.com/shyammarjit/LR0.FM/aabd8b8da8e318da8e79032c9f87345e1612a8a6/Captions/caption_2k.txt
        checksum: sha256:28748cc25bc8f34d66bf1c67d3001d0f6de4b23e607e6f969bd08b5f670b0459
      - url: https://raw.githubusercontent.com/shyammarjit/LR0.FM/aabd8b8da8e318da8e79032c9f87345e1612a8a6/Captions/caption_5k.txt
        checksum: sha256:80e7cc9ec716b26320cb0f2916f11f51434e8d031666498c887230b4d2c78b3b
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
