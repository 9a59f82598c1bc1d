"""Read and write a user's tables, as people save them."""
