"""The Maryland report's methods: sets of points on the range image, compared with no training.

The report registered faces by their nearest point, which was often hair; these use the gate's registration. It gives
few settings, so they were chosen on eight of the Kinect set's people and checked on the other nine. Its formula for
weighting by the number of points is lost from our copy, and the root of the two counts' product stands in for it.
"""
