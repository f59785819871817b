"""The figures. They draw result tables, and compute no statistics of their own."""
