"""The rules about people: what is on record, who may pass when, and how two copies merge. No I/O."""
