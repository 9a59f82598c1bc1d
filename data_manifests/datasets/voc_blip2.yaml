title: PASCAL VOC, by BLIP-2
task: memory
reader: caption_table
folder: captions
options: {file: voc_blip2.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 10565}
downloads:
  - provides: voc_blip2.tsv.gz
    megabytes: 2
    recipe: voc
    checksum: sha256:93ef026a8a3e4d61e260cec6a036244bb484577805a27879e6943c6809b874e7
    sources:
      - url: https://raw.githubusercontent.com/damaggu/TADP/43bc08d86975eee637f298248212b894ccba65de/captions/voc_extended_train_val_captions.json
        checksum: sha256:ec110a47621f043adacf41a411deff4c8b690594bdde4991f337ad57c293d885
      - url: https://raw.githubusercontent.com/damaggu/TADP/43bc08d86975eee637f298248212b894ccba65de/captions/watercolor_captions.json
        checksum: sha256:792b7ed26bad108a0e87a904301db5f03bc20ed92a5c86c9f38859a9461c8163
      - url: https://raw.githubusercontent.com/damaggu/TADP/43bc08d86975eee637f298248212b894ccba65de/captions/comic_captions.json
        checksum: sha256:d9ecc9cee6a60c7b50d6bfb4657b3382c6cdd7067e979ec49254fb2674325780
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
