ready: Mire a la cámara
show_card: Acerque su tarjeta | Después, mire a la cámara
card_read: Tarjeta leída | Mire a la cámara

no_face: No vemos su cara | Colóquela dentro del óvalo
closer: Acérquese
back: Aléjese un poco
face_the_camera: Póngase de frente a la cámara
too_dark: Hay poca luz | Acérquese a la luz
too_bright: Hay demasiada luz | Apártese de la luz directa
hold_still: No se mueva
uncover_your_face: Descúbrase la cara

welcome: Adelante | $person
refused: Acceso denegado | Inténtelo de nuevo o consulte al personal
no_claim: Acceso denegado | Acerque primero su tarjeta

enrol_start: Registro | Colóquese frente a la cámara
enrol_alone: Solo una persona | Los demás, apártense, por favor
enrol_hold: No se mueva | Relaje la cara
enrol_left: Gire un poco la cabeza a su izquierda
enrol_right: Gire un poco la cabeza a su derecha
enrol_up: Suba un poco la barbilla
enrol_down: Baje un poco la barbilla
enrol_done: Gracias | Espere un momento
enrol_saved: Registro completado
enrol_failed: Registro no completado | No se ha guardado nada

out_of_service: Fuera de servicio | Consulte al personal
too_many_pages: Demasiadas ventanas abiertas | Cierre alguna de las otras
