repjudge_layer(jobs SUBFOLDERS verbs
  USES repjudge_distill repjudge_review repjudge_report repjudge_probe repjudge_judge repjudge_engine repjudge_llm
       repjudge_archive repjudge_table repjudge_grade repjudge_learn repjudge_stats repjudge_base
       nlohmann_json::nlohmann_json)
