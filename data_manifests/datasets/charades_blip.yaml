title: Charades, by BLIP
task: memory
reader: caption_table
folder: captions
options: {file: charades_blip.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 46084}
downloads:
  - provides: charades_blip.tsv.gz
    megabytes: 4
    recipe: charades
    checksum: sha256:f57b3e6da496a2f69360bae8ec118d005fc1a874f3badd5e2f7046895b05852a
    sources:
      - url: https://raw.githubusercontent.com/minghangz/SPL/2f2bde2244de6905e0745fc4c877fa9771286a0a/EMB/data/dataset/charades/charades_sta_train_pseudo.txt
        checksum: sha256:7d28458a9b6f9f9dbe4f052461231ce36a4c2e06eada37585c46cf18144ef0bb
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
