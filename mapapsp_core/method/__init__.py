"""The method: memories, search, the proxy embedding, scores and hard negatives."""
