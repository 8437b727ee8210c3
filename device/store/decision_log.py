from device.store.audit import AuditLog as DecisionLog  # SHIM  # noqa
