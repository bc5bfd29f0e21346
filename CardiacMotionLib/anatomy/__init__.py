"""The heart as the user drew it: chambers, surfaces and segments, for tracking and measuring alike."""
