"""DICOM: MRI slices, in one file a frame or enhanced multi-frame, and echo loops."""
