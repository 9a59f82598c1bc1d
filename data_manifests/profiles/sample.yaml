# A sample of the benchmarks, small enough that its features are committed.
encoders: [siglip_b16]
datasets: [coco, flickr8k, flowers, pets, ucf101, sugarcrepe, valse_relations, esnlive, foil, cc3m]
generic_memory: cc3m
store: ../snapshot
splits: ../splits/sample
