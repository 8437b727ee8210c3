"""An admin at a site's store, in few words."""

from device.admin import people as admin
from device.admin.enrolment import Request, save_faces
from device.recognition.faces import Face
from device.store.people import People

ACTOR = "warden"


class Desk(People):
    def __init__(self, store, live=None):
        super().__init__(store)
        self.store = store
        self.live = live

    def enrol(self, person, sightings=(), *, replace=False, **fields):
        """With none of the checks on faces."""
        request = Request(person=person, fields={"consent": "form"} | fields, replace=replace)
        model_hash = self.live.setup.recognizer.model_hash if sightings else ""
        return save_faces(self.store, ACTOR, request, self.find(person), list(map(Face.of, sightings)), model_hash)[0]

    def edit(self, person, **fields):
        return admin.edit_person(self.store, ACTOR, person, fields)

    def suspend(self, person):
        return admin.suspend(self.store, ACTOR, person)

    def resume(self, person):
        return admin.resume(self.store, ACTOR, person)

    def remove(self, person):
        return admin.erase(self.store, ACTOR, person)
