"""Gene lists, expression, gene sets, PheWAS exports and atlases."""
