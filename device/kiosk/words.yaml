# Every word of the kiosk screen. To change some, put their lines in SITE/kiosk-words.yaml, and restart its server.
# What follows a | is a second, smaller line. Put quotes round a text that holds a colon or a #.

# A tag such as de or pt-BR. A key that you leave out is in that language if it is ar, de, es or fr, and else in English.
language: en

ready: Look at the camera
show_card: Show your card | Then look at the camera
card_read: Card read | Look at the camera

no_face: We cannot see your face | Line it up with the oval
closer: Come closer
back: Step back
face_the_camera: Face the camera
too_dark: It is too dark | Please step into the light
too_bright: It is too bright | Please step out of the glare
hold_still: Hold still
uncover_your_face: Uncover your face

# $person is the name that kiosk.name in gate.yaml chooses.
welcome: Welcome | $person
refused: Not admitted | Try again, or ask a member of staff
no_claim: Not admitted | Show your card first

enrol_start: Enrolment | Stand in front of the camera
enrol_alone: One person at a time | Everyone else, please step aside
enrol_hold: Hold still | Relax your face
enrol_left: Turn your head a little to your left
enrol_right: Turn your head a little to your right
enrol_up: Raise your chin a little
enrol_down: Lower your chin a little
enrol_done: Thank you | Please wait a moment
enrol_saved: You are enrolled
enrol_failed: Enrolment stopped | Nothing was saved

out_of_service: Out of service | Please ask a member of staff
too_many_pages: Too many windows are open | Close one of the others
