repjudge_layer(report USES repjudge_probe)
