name: vl_checklist
title: VL-Checklist
task: matching
paper_name: vl_checklist
stand_in: only VL-Checklist's items on photographs that are also in MS-COCO are used
reader: vl_checklist_on_coco
folder: vl-checklist
options: {file: items_on_coco.json, images: ../coco/val2017}
predictors:
  siglip2_b16:
    title: SigLIP 2 B/16
    model: siglip2_b16
    stand_in: SigLIP 2 replaces the paper's predictor
    images: 98
in_domain_memory: coco
mismatched_memory: flowers
related_memory: flickr8k
size: {images: 125, texts: 1788, test: 718}
downloads:
  - provides: ../coco/val2017
    megabytes: 816
    url: http://images.cocodataset.org/zips/val2017.zip
    unpack: ../coco
    checksum: sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05
  # The snapshot's items were cut without four of these folders' files.
  - provides: items_on_coco.json
    megabytes: 13
    recipe: vl_checklist
    checksum: sha256:be415e76639d28179c1853cedbdd69d792fad3e4392709b14150f328eb57180b
    sources:
      - url: https://raw.githubusercontent.com/kejitan/ESVGscale/d4674d7ba3c897e25c010b3e1bceb3ca421adcd3/image_data.zip
        members: '^image_data\.json$'
        checksum: sha256:93d0053d7e8f451497646fa513e8fb9b1a889df6e757010b88e51e2e21803487
      - url: https://github.com/om-ai-lab/VL-CheckList/archive/6f8d6a3281c401b89e4e154f46c6974ec2df3a82.zip
        members: '/data/(Attribute/vg/|Attribute/vaw/(?!color)|Object/\w+/vg_\w+/(?!vg_obj_(center|mid|large))|Relation/vg/).*\.json$'
        checksum: sha256:26bf5819be9b5da119d2b30fbe348b2813265fa58d77e89633dfae6ece6a20ad
