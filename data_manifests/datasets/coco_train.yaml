title: MS-COCO training captions
task: memory
reader: caption_table
folder: captions
options: {file: coco_train.tsv.gz, images_of: coco}
memory_stand_in: the memory holds the captions of about a third of MS-COCO's training images
size: {texts: 132299}
downloads:
  # The snapshot's list was made without SOA's file for "person".
  - provides: coco_train.tsv.gz
    megabytes: 13
    recipe: coco_train
    checksum: sha256:d7fb1da31dd45b9cf6a40972b71a74cea4c9c51edbc52de3de6e92ff8a3ab434
    sources:
      - url: https://raw.githubusercontent.com/shyammarjit/LR0.FM/aabd8b8da8e318da8e79032c9f87345e1612a8a6/ALBEF/data/coco_test.json
        checksum: sha256:5b202a235ee2a4e13f82b984ef9293b8e2d34f9b1f92147bf8340580f20faf15
      - url: https://raw.githubusercontent.com/shyammarjit/LR0.FM/aabd8b8da8e318da8e79032c9f87345e1612a8a6/ALBEF/data/coco_val.json
        checksum: sha256:51f6dcf544cc0d3bd7086b1cd5aa3dcc9a26fcc718e623099027a902da06a848
      - url: https://raw.githubusercontent.com/kamrul28890/blip2_repro/dc40e46eefd574b9c1612e5a70e2257203a4f5fc/repo_study/LAVIS/cache/coco/annotations/coco_karpathy_train_small.json
        checksum: sha256:d89e90051ccc107f209bf9a2f298100c55be418c9e59b865c8065aa1573e3e4c
      - url: https://raw.githubusercontent.com/rohitgandikota/unified-concept-editing/28c81ed5a3e41277c1a0dc55f738e7ab188e9718/data/coco_30k.csv
        checksum: sha256:87a3f463164120ca2d1efdbc251f443c7b0043214f767cd1852419d295db9ab5
      - url: https://github.com/tohinz/semantic-object-accuracy-for-generative-text-to-image-synthesis/archive/bd00ed59fe6e3621b6baa977b74838c6b09d7d62.zip
        members: '/SOA/captions/(?!label_00_person).*\.pkl$'
        checksum: sha256:d5c124391aca19fd67d45e3d1d3f8af9cf9d595c37b7b016883f8a1b58864cb8
    needs:
      - provides: ../coco/annotations/captions_val2017.json
        url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
        unpack: ../coco
        checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
      - provides: ../flickr8k/Flickr8k_text/Flickr8k.token.txt
        url: https://github.com/jbrownlee/Datasets/releases/download/Flickr8k/Flickr8k_text.zip
        unpack: ../flickr8k/Flickr8k_text
        checksum: md5:bf6c1abcb8e4a833b7f922104de18627
