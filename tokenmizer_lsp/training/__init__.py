"""Training and validating the weights that find decisions. Needs the `training` extra."""
