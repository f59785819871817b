"""What `from pamacro import ...` offers beside the estimators. It calls the code that the workflow calls."""
