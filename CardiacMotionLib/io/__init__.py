"""Files in and out. Readers return the model's types, in LPS millimetres and milliseconds."""
