ready: Regardez la caméra
show_card: Présentez votre badge | Puis regardez la caméra
card_read: Badge lu | Regardez la caméra

no_face: Visage non détecté | Placez votre visage dans l’ovale
closer: Approchez
back: Reculez un peu
face_the_camera: Faites face à la caméra
too_dark: Il fait trop sombre | Placez-vous à la lumière
too_bright: Trop de lumière | Écartez-vous de la lumière directe
hold_still: Ne bougez plus
uncover_your_face: Dégagez votre visage

welcome: Bienvenue | $person
refused: Accès refusé | Réessayez ou adressez-vous au personnel
no_claim: Accès refusé | Présentez d’abord votre badge

enrol_start: Inscription | Placez-vous devant la caméra
enrol_alone: Une personne à la fois | Merci aux autres de s’écarter
enrol_hold: Ne bougez plus | Détendez votre visage
enrol_left: Tournez un peu la tête à gauche
enrol_right: Tournez un peu la tête à droite
enrol_up: Levez un peu le menton
enrol_down: Baissez un peu le menton
enrol_done: Merci | Veuillez patienter
enrol_saved: Inscription terminée
enrol_failed: Inscription non aboutie | Rien n’a été enregistré

out_of_service: Hors service | Adressez-vous au personnel
too_many_pages: Trop de fenêtres ouvertes | Fermez l’une des autres
