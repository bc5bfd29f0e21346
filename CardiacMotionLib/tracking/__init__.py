"""From images and anatomy to a `Motion`.

Inside this package, time counts in steps: the frames that are followed, less the blank ones.
Coefficients are [step, control point, 3], and the prior's weights [step, mode, 3].
"""
