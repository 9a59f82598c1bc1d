title: MS-COCO
task: captioning
paper_name: coco
reader: coco
folder: coco
# val2017 has no parts of its own: a profile's split takes test and validation images out of it.
options: {part: val2017, role: memory}
memory_stand_in: the memory holds val2017 captions, not those of the training set
predictors:
  show_and_tell:
    title: Show and Tell
    file: predictions/show_and_tell.json
    stand_in: Show and Tell replaces the paper's captioner
mismatched_memory: flowers
related_memory: flickr8k
