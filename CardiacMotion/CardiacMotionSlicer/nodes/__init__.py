"""MRML nodes to and from the library's types. MRML is in RAS, the library in LPS."""
