# The limits that were tuned for this bundle's networks.

assessment:
  # A face is recognised up to 45 degrees. The rest allows for the error of the estimate.
  most_turn_degrees: 50
  # The skin's share of white, with a display's gamma: 10 levels of 255, or 55 linear ones of a 10-bit camera's 1,023.
  least_light: 0.04
  # Of the face from brows to chin.
  least_in_frame: 0.92
  # Log odds that the portrait is sound. Real faces give 0 to 6, and a few that are turned or far away about -2.
  least_soundness: -3
  # The logarithm of the error in size that is put down to the face, and not to the camera.
  most_swelling: 0.06
  # Of the correction beyond that. At 1, a range unit 20% too small let a stranger in. At 2, the size of small faces
  # wavered from frame to frame, and women were refused over twice as often as men.
  correction_slope: 1.3
  most_hidden_landmarks: 4
  # Of the eyes, nose and cheekbones.
  least_measured: 0.6
  # Real faces lie within about 4 mm of the mean face, at the median of their middle.
  most_misfit_mm: 6
  # A logit. Prints fall below -5 and nearly all real faces above 0.
  least_liveness: -1

# Scores here are z-scores: standard deviations above a stranger's mean. `python -m tests.benchmarks.margins` measures
# the priors, the tails and the shape check's limit; docs/accuracy.md has the commands and what they print.
matching:
  # The start of the SHA-256 of the calibration.json whose models the priors were measured with. For any other,
  # a prior's std is only a floor under the trained one.
  measured_with: "367ab0561506"
  # Real strangers, from one capture each: their mean cosine, the deviation of their centred scores, and a member's
  # mean score. Measured on 17 people before a Kinect, in infrared. In colour, the portrait network's mean is that
  # within the most alike ethnic group of 102 Londoners, and the networks' are scaled by how far those of two colour
  # depth sensors lay below the Kinect's.
  # `light` is the share by which the mean grows where one half of both faces is e times as bright as the other.
  # `doubt`, 0.25 unless given, is the share by which it may be higher on a site too small to show that: for a face
  # near the sensor's mean face, or with a mild fault.
  priors:
    shape: {infrared_mean: 0.31, colour_mean: 0.24, std: 0.134, separation: 4.7}
    appearance: {infrared_mean: 0.49, colour_mean: 0.46, std: 0.147, separation: 4.6, light: 0.2}
    range-gabor: {infrared_mean: 0.41, colour_mean: 0.41, std: 0.150, separation: 2.6}
    portrait-gabor: {infrared_mean: 0.52, colour_mean: 0.52, std: 0.141, separation: 2.9, light: 0.45}
    distances: {infrared_mean: 0.36, colour_mean: 0.36, std: 0.187, separation: 2.3}
    path-curvature: {infrared_mean: 0.40, colour_mean: 0.40, std: 0.157, separation: 2.2}
    wavelets: {infrared_mean: 0.47, colour_mean: 0.47, std: 0.186, separation: 3.3}
    wavelets-nose: {infrared_mean: 0.51, colour_mean: 0.51, std: 0.176, separation: 2.8}
    wavelets-left-eye: {infrared_mean: 0.44, colour_mean: 0.44, std: 0.168, separation: 3.2}
    wavelets-right-eye: {infrared_mean: 0.44, colour_mean: 0.44, std: 0.174, separation: 3.3}
    contours: {infrared_mean: 0.44, colour_mean: 0.44, std: 0.178, separation: 2.6}
    eigenfaces: {infrared_mean: 0.37, colour_mean: 0.37, std: 0.163, separation: 2.8, light: 3}
    eigensurfaces: {infrared_mean: 0.31, colour_mean: 0.31, std: 0.149, separation: 1.8}
    fisherfaces: {infrared_mean: 0.36, colour_mean: 0.36, std: 0.186, separation: 3.2, light: 1.6}
    fishersurfaces: {infrared_mean: 0.46, colour_mean: 0.46, std: 0.169, separation: 2.7}
    portrait-network: {infrared_mean: 0.29, colour_mean: 0.19, std: 0.120, separation: 7.0, light: 0.65, doubt: 0.1}
  # For channels that never run at a door.
  other_channels: {infrared_mean: 0.45, colour_mean: 0.45, std: 0.0, separation: 4.5}
  portrait_network_correlations: {shape: 0.26, appearance: 0.4, range-gabor: 0.28}
  # The means are for two faces in one pose. They fall by up to this share, as the poses part by these degrees.
  turned_less_alike: 0.2
  turned_degrees: 28
  # Members who are this much as alike to the site as its people are to each other count as of its kind. Most are.
  typical_share: 0.8
  # The prior deviation is trusted as much as a probe's scores against this many people. Faces differ by about a tenth.
  prior_people: 40
  # The score that 1 stranger's comparison in 10,000 reaches, and how much further each tenfold rarer one lies.
  # Within 0.1 of 4 million comparisons of simulated people, whose tail is longer than any real one that was seen.
  tails:
    portrait_network: {at_1_in_10000: 3.9, each_tenfold: 0.65}
    both_kinds: {at_1_in_10000: 4.2, each_tenfold: 0.85}
    one_kind: {at_1_in_10000: 4.4, each_tenfold: 0.9}
  # A claim, or a search of few people, is judged as a search of this many: the one margin under the site's rate.
  least_chances: 5
  # Shape and portrait must each reach this alone. It falls with the turn as the means do, and rises for pooled
  # captures, so that 2% of strangers' shapes reach it in any pose and however they are enrolled.
  least_of_each_kind: 2.55
  # In 1:N the best person must lead the next by this.
  lead: 1.0
  # Added to the threshold for each landmark that is covered.
  cost_of_hidden_landmark: 0.25
  # The newest frame alone may fall this far short of the threshold. Any further, and it rides on other frames.
  shortfall: 1.0
  # Two frames less alike than the first show two people, and more alike than the second, one.
  # 1 or 2 pairs of real strangers in 100 reach the first.
  same_face: 2.3
  surely_same_face: 5.0
  # At enrolment, a person's own capture may lie this far below a member's mean score, and lower by the second for
  # each degree that it is turned from their others. None of 200 real enrolments lay lower.
  poor_capture: 4.4
  less_each_degree: 0.2
  # A capture less like the others than this is left out of an enrolment. 3 strangers' captures in 1,000 reach it.
  surely_one_person: 3.3

enrolment:
  most_turn_degrees: 30
  # A learned channel reports 0.6 or more for a clear face from the cheapest sensor, and under 0.45 for noise.
  least_quality: 0.45
  # A fault makes strangers alike only if it spoiled the enrolment too. Real faces within the zone give 0 or more.
  least_soundness: -0.5
