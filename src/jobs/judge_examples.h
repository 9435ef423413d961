#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "judge/settings.h"
#include "repjudge/observer.h"
#include "table/table_reader.h"

// The file that --examples names: rows with a person's grades in <aspect>_human, and a note.
namespace repjudge {

// Rows without such a grade, and those of a review's random part, are passed over.
std::vector<WorkedExample> read_examples(const std::string& path, const Rubric& rubric, Observer& observer);
// The same form, in memory. `sources` are files that a writer must not replace.
std::unique_ptr<TableReader> examples_table(std::string name, const std::vector<WorkedExample>& examples,
                                            const Rubric& rubric, std::vector<std::filesystem::path> sources);

}  // namespace repjudge
