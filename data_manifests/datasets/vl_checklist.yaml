title: VL-Checklist
task: matching
paper_name: vl_checklist
reader: vl_checklist
folder: vl_checklist
stand_in: only VL-Checklist's attributes and relations on Visual Genome are used
options:
  images: vg
  subsets:
    - Attribute/vg/action
    - Attribute/vg/color
    - Attribute/vg/material
    - Attribute/vg/size
    - Attribute/vg/state
    - Relation/vg/action
    - Relation/vg/spatial
# It has no training part, so COCO's captions are its in-domain memory.
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr30k
size: {images: 9849, texts: 125900, test: 62950}
downloads:
  - provides: vg/VG_100K
    megabytes: 9700
    url: https://cs.stanford.edu/people/rak248/VG_100K_2/images.zip
    unpack: vg
  - provides: vg/VG_100K_2
    megabytes: 5500
    url: https://cs.stanford.edu/people/rak248/VG_100K_2/images2.zip
    unpack: vg
  # Earlier commits lack a correction of the true captions.
  - provides: data/Attribute/vg/action.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Attribute/vg/action.json
    checksum: sha256:a20b1ee682ab2fb62978cca3a95fc27aa6b35f9238ca7c8847f74671c40db7ba
  - provides: data/Attribute/vg/color.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Attribute/vg/color.json
    checksum: sha256:93e5d316cfc964c7b4bce2182c9916533ec3aa6e006830859af7c0d2de9f76c7
  - provides: data/Attribute/vg/material.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Attribute/vg/material.json
    checksum: sha256:b2c1e312cba0a8efdc5113dd451e21f7fd9d0e96a222a5406ffa8dd67b30d094
  - provides: data/Attribute/vg/size.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Attribute/vg/size.json
    checksum: sha256:0a2a929d9dce990cfd4b05299e2d2a7fe59b5c679a3e7f52419a5375ea42f24b
  - provides: data/Attribute/vg/state.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Attribute/vg/state.json
    checksum: sha256:d13bc1292de364cd787fc651f4abc0ffaafe9fbf09ec8ce25af76bb349415a2e
  - provides: data/Relation/vg/action.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Relation/vg/action.json
    checksum: sha256:2722201353c885670315f935d53cb4e08f462e629c3f88c73da9a286ea66d7a1
  - provides: data/Relation/vg/spatial.json
    megabytes: 2
    url: https://raw.githubusercontent.com/om-ai-lab/VL-CheckList/6f8d6a3281c401b89e4e154f46c6974ec2df3a82/data/Relation/vg/spatial.json
    checksum: sha256:2582095a4b8515048ba2e33d37d2bffc109e6734924b47bf977236b7f9b72303
