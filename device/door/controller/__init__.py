"""The reference door controller. It needs no site, no models and no numpy, so it can run on a machine of its own."""
