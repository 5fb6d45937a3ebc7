"""Apart from the model, which the sampler must not load."""

CHANCE_HOURS = (1, 4, 8, 24)
