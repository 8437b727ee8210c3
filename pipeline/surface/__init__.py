"""The geometry of a height map round a point: wavelets and contours. Nothing here knows of faces."""
