pkg_check_modules(JUDGE_TEXT REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc)
repjudge_layer(judge USES repjudge_llm repjudge_grade repjudge_stats PkgConfig::JUDGE_TEXT)
