ready: Bitte in die Kamera schauen
show_card: Bitte Karte vorhalten | Danach in die Kamera schauen
card_read: Karte gelesen | Bitte in die Kamera schauen

no_face: Kein Gesicht zu sehen | Bringen Sie Ihr Gesicht in das Oval
closer: Bitte näher kommen
back: Bitte etwas zurücktreten
face_the_camera: Bitte zur Kamera drehen
too_dark: Zu dunkel | Bitte ins Licht treten
too_bright: Zu hell | Bitte aus dem grellen Licht treten
hold_still: Bitte stillhalten
uncover_your_face: Gesicht verdeckt | Bitte zeigen Sie Ihr ganzes Gesicht

welcome: Willkommen | $person
refused: Kein Zutritt | Versuchen Sie es erneut oder wenden Sie sich an das Personal
no_claim: Kein Zutritt | Bitte zuerst die Karte vorhalten

enrol_start: Registrierung | Bitte vor die Kamera treten
enrol_alone: Nur eine Person | Alle anderen bitte zur Seite treten
enrol_hold: Bitte stillhalten | Entspannen Sie Ihr Gesicht
enrol_left: Kopf leicht nach links drehen
enrol_right: Kopf leicht nach rechts drehen
enrol_up: Kinn leicht anheben
enrol_down: Kinn leicht senken
enrol_done: Danke | Einen Moment, bitte
enrol_saved: Sie sind registriert
enrol_failed: Nichts gespeichert | Die Registrierung wurde nicht abgeschlossen

out_of_service: Außer Betrieb | Bitte wenden Sie sich an das Personal
too_many_pages: Zu viele Fenster geöffnet | Bitte schließen Sie ein anderes
