"""One reader for each publisher's layout. A data set's manifest names its reader."""

from collections.abc import Callable
from functools import partial

from mapapsp_core.data.readers import captioning, classification, gallery, matching, medical, truth
from mapapsp_core.data.readers.caption_lists import LISTS, read_list
from mapapsp_core.data.records import Dataset

# The function `read_coco` is the reader `coco`.
READERS: dict[str, Callable[..., Dataset]] = {
    name.removeprefix("read_"): reader
    for module in (captioning, classification, gallery, matching, medical, truth)
    for name, reader in vars(module).items()
    if name.startswith("read_") and reader.__module__ == module.__name__
}
READERS |= {name: partial(read_list, name) for name in LISTS}
