"""What the two methods share: checked input, the coherence prior, cycles, and the solve over all frames."""
