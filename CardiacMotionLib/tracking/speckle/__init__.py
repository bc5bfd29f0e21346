"""Motion-coherent speckle tracking (Song, Myronenko and Sahn)."""
