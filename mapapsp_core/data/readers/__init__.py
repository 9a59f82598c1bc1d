"""One reader for each publisher's layout. A data set's manifest names its reader."""

from collections.abc import Callable
from functools import partial

from mapapsp_core.data.readers import captioning, classification, gallery, matching, medical, truth
from mapapsp_core.data.readers.caption_lists import LISTS, read_list
from mapapsp_core.data.records import Dataset

READERS: dict[str, Callable[..., Dataset]] = {
    "coco": captioning.read_coco,
    "coco_2017": captioning.read_coco_2017,
    "coco_truth": truth.read_coco_truth,
    "flickr30k": captioning.read_flickr30k,
    "flickr8k": captioning.read_flickr8k,
    **{name: partial(read_list, name) for name in LISTS},
    "scikit_image": captioning.read_scikit_image,
    "gallery": gallery.read_gallery,
    "gallery_memory": gallery.read_gallery_memory,
    "labelled": classification.read_labelled,
    "pets": classification.read_pets,
    "flowers": classification.read_flowers,
    "ucf101": classification.read_ucf101,
    "sugarcrepe": matching.read_sugarcrepe,
    "valse": matching.read_valse,
    "esnlive": matching.read_esnlive,
    "winoground": matching.read_winoground,
    "whatsup": matching.read_whatsup,
    "vl_checklist": matching.read_vl_checklist,
    "vl_checklist_on_coco": matching.read_vl_checklist_on_coco,
    "foil": matching.read_foil,
    "chestxray14": medical.read_chestxray14,
    "kermany": medical.read_kermany,
    "chexpert": medical.read_chexpert,
    "mimic_cxr": medical.read_mimic_cxr,
    "padchest": medical.read_padchest,
    "covid": medical.read_covid,
    "rsna_pneumonia": medical.read_rsna_pneumonia,
}
