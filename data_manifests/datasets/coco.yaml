title: MS-COCO
task: captioning
paper_name: coco
reader: coco
folder: coco
# val2017 has no parts of its own: a profile's split takes test and validation images out of it.
options: {part: val2017, role: memory}
memory_stand_in: the memory holds val2017 captions, not those of the training set
predictors:
  vinvl:
    title: VinVL
    file: predictions/vinvl.json
    stand_in: VinVL replaces the paper's captioner
    controls: {all_nouns: 10, same_kind: 3}
    # It was probably trained on Karpathy's training split, which holds the other test images.
    unseen: coco_unseen_by_vinvl.json
  show_and_tell:
    title: Show and Tell
    file: predictions/show_and_tell.json
    stand_in: Show and Tell replaces the paper's captioner
  mat:
    title: MAT
    file: predictions/mat.json
    images: 500
    stand_in: MAT replaces the paper's captioner
  conditional_gan:
    title: Conditional GAN
    file: predictions/conditional_gan.json
    images: 500
    stand_in: a conditional GAN replaces the paper's captioner
  smolvlm:
    title: SmolVLM-256M
    model: smolvlm_256m
    images: 500
    stand_in: SmolVLM-256M replaces the paper's captioner
    negatives: [all_nouns, one_noun, flan_t5_base]
    likelihood: 300
  blip_large:
    title: BLIP large
    model: blip_large
    images: 1000  # the test part alone, so that nothing is tuned on it
    paper_name: blip
    stand_in: BLIP large (470M parameters) replaces the paper's BLIP with ViT-B
    # It was tuned on Karpathy's training split too.
    unseen: coco_unseen_by_vinvl.json
changed_references: true
detector: detr_resnet50
# At 4 bits, the small memory moves VALSE's AURC by more than the snapshot's budget of 0.005.
snapshot_bits: {captions: 8}
mismatched_memory: flowers
related_memory: flickr8k
size: {images: 1650, texts: 18500, test: 1250}
downloads:
  - provides: annotations/captions_val2017.json
    megabytes: 253
    url: http://images.cocodataset.org/annotations/annotations_trainval2017.zip
    unpack: .
    checksum: sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268
  - provides: val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: .
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  - provides: predictions/show_and_tell.json
    megabytes: 4
    url: https://raw.githubusercontent.com/evanmiltenburg/MeasureDiversity/8b79349/Data/Systems/Vinyals-et-al-2017/Val/captions_val2014_googlstm_results.json
  - provides: predictions/mat.json
    megabytes: 4
    url: https://raw.githubusercontent.com/evanmiltenburg/MeasureDiversity/8b79349/Data/Systems/Liu-et-al-2017/Val/captions_val2014_MAT_results.json
  - provides: predictions/conditional_gan.json
    megabytes: 4
    url: https://raw.githubusercontent.com/evanmiltenburg/MeasureDiversity/8b79349/Data/Systems/Dai-et-al-2017/Val/gan_val2014.json
  - provides: predictions/vinvl.json
    megabytes: 5
    recipe: vinvl
    checksum: sha256:cd6ea04dd46da6807f25279e9a83d492bcdbe25b1d43fbf3ea84588f0ad1a8d7
    sources:
      - url: https://raw.githubusercontent.com/microsoft/PICa/61d342c77a05688afefcc9e1b8c29b4497db6a99/input_text/vinvl_caption/VinVL_base_val2014.tsv
        checksum: sha256:9fadd985e1106fc400b5d72e08681d73d180afa967ae802be0ba18e1924af319
