"""The types that every other part shares.

Coordinates and indices are ordered (x, y, z) and arrays of voxels [z, y, x], as in SimpleITK.
A whole-number index is a voxel's centre.
"""
