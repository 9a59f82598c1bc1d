# The paper gives no resolution. The 384 px checkpoint reads 64 tokens; the 224 px one only 16.
title: SigLIP SO400M/14
library: transformers
model: google/siglip-so400m-patch14-384
paper_name: siglip_so400m
