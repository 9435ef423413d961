repjudge_layer(compute USES repjudge_base)
