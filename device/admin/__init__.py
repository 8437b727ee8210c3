"""Everything that an admin can do. Each function is told who is acting, and none prints or asks."""
