"""The publishers' data sets as they lie on disk: readers, images and overlap."""
