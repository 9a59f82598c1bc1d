title: ActivityNet Captions
task: memory
reader: caption_table
folder: captions
options: {file: activitynet.tsv.gz}
memory_stand_in: captions from seven open collections and CC3M replace the paper's 15M
size: {texts: 70783}
downloads:
  - provides: activitynet.tsv.gz
    megabytes: 8
    recipe: activitynet
    checksum: sha256:4f7bd5ff0e61b1b80bfe9d0222ec8bdfe1f45ddac844c23aa194c775c1a49f0b
    sources:
      - url: https://raw.githubusercontent.com/minghangz/SPL/2f2bde2244de6905e0745fc4c877fa9771286a0a/data/activitynet/train.json
        checksum: sha256:7e887dd0fc85bd173358caf2c1e9adb6f79a8aa28d129ada22d89e7c6b23d49d
      - url: https://raw.githubusercontent.com/minghangz/SPL/2f2bde2244de6905e0745fc4c877fa9771286a0a/data/activitynet/val_1.json
        checksum: sha256:66834fea850b62fd69ec8c23295abae82f6a26518d0353ddd59d98778dbadb0a
      - url: https://raw.githubusercontent.com/minghangz/SPL/2f2bde2244de6905e0745fc4c877fa9771286a0a/data/activitynet/val_2.json
        checksum: sha256:37df50829c22e913b369af18c0bfb82277257f037082df3781d4dfc20c35f80d
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
