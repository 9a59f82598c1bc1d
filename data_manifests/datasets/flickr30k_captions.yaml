title: Flickr30k captions
task: memory
reader: caption_table
folder: captions
options: {file: flickr30k.tsv.gz, images_of: flickr}
size: {texts: 143307}
downloads:
  - provides: flickr30k.tsv.gz
    megabytes: 21
    recipe: flickr30k
    checksum: sha256:d50bc40d672b27509f72b8bcf2b867fcce57aab40058e8fe9610826031f25108
    sources:
      - url: https://github.com/multi30k/dataset/archive/a3d2e0d26b56f3846f66a952536ffed4e401d05a.zip
        members: '/data/task2/(image_splits|raw)/(train|val|test_2016)(_images\.txt|\.\d\.en\.gz)$'
        checksum: sha256:83061f4778b447084a6c764afe71b3f84bf355fefebe115495ccaaa6a610d111
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
