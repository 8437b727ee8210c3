"""Keeping people and access groups in step with an identity provider, such as Entra or Okta."""
