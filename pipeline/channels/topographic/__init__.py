"""The Maryland report's methods: sets of points on the range image, compared with no training."""
