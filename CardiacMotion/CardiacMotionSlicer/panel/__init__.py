"""The module's panel. Each control shows the scene, and each action is a call on the logic."""
