"""SCIM 2.0, by which an identity provider keeps people and access groups in step with its own."""
