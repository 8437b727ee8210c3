# Every word of the kiosk screen. To translate or reword it, copy this file to SITE/kiosk-words.yaml, edit it, and start
# `facegate kiosk` again. A key that you leave out keeps its English.
# What follows a | is a second, smaller line. Put quotes round a text that holds a colon or a #.

# The language of these words, as a tag such as de, pt-BR or ar.
language: en

ready: Look at the camera
show_card: Show your card | Then look at the camera

closer: Come closer
back: Step back
face_the_camera: Face the camera
too_dark: It is too dark | Please step into the light
too_bright: It is too bright | Please step out of the glare
hold_still: Hold still
uncover_your_face: Uncover your face

# $person is the short name that the door hears. Leave it out to keep names off the screen.
welcome: Welcome | $person
refused: Not admitted | Try again, or ask a member of staff
no_claim: Not admitted | Show your card first

enrol_start: Enrolment | Stand in front of the camera
enrol_alone: One person only | Others, please step aside
enrol_hold: Hold still | Keep a calm expression
enrol_left: Turn your head a little to your left
enrol_right: Turn your head a little to your right
enrol_up: Raise your chin a little
enrol_down: Lower your chin a little
enrol_done: Thank you | Please wait a moment

out_of_service: Out of service | Please ask a member of staff
too_many_pages: Too many screens are open | Close one of the others
