title: Flowers-102
task: classification
paper_name: flowers
reader: flowers
folder: flowers-102
prompts:
  paper: "An image of {name}, a flower."
  clip: "a photo of a {name}, a type of flower."
  name_only: "{name}"
mismatched_memory: pets
