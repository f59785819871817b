"""`pamacro_plus`, a stack of linear models over all views."""
