"""From a motion to strain, twist, volumes and their quality."""
