"""From a few clicks and one frame's images to a mask of the wall."""
