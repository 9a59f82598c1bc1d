title: UCF-101
task: classification
paper_name: ucf101
reader: ucf101
folder: ucf101
prompts:
  paper: "An image of {name}, an action."
  clip: "a photo of a person doing {name}."
  name_only: "{name}"
mismatched_memory: flowers
