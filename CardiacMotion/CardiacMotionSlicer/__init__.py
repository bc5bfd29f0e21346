"""All that imports Slicer or Qt. Only `panel` imports Qt, and `worker` imports neither."""
