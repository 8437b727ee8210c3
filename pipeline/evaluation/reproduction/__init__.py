"""The papers' experiments, run on any dataset.

Where they differ from the papers: nobody both trains and is tested, so the gallery is smaller and every face is new to
the LDA. Faces are found and registered by the bundled networks, which are not trained again. Scores are cosines judged
against the gallery, where the dissertation has Euclidean distances. The fusion weights come from a third of the
training people, held out. No check of quality or liveness applies.
"""
