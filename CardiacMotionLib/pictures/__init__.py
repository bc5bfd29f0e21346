"""Pictures of the images before tracking. They stand apart from `report`, which is slow to import."""
