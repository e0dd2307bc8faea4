"""Moving files safely, and the trash. Knows nothing of grants, zones or tools."""
