title: Pets
task: classification
paper_name: pets
reader: pets
folder: oxford-iiit-pet
prompts:
  paper: "An image of {name}, an animal."
  clip: "a photo of a {name}, a type of pet."
  name_only: "{name}"
mismatched_memory: flowers
