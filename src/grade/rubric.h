#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// Whole levels from `low` to `high`. Higher is better, and a score of `pass` or more passes.
struct Scale {
  int low = 1;
  int high = 5;
  double pass = 4;

  bool operator==(const Scale&) const = default;
};

struct Aspect {
  std::string name;
  std::string description;
  Scale scale;
  double weight = 1;
  bool veto = false;
  std::map<int, std::string> levels;  // A sentence for some or all levels.
};

struct Rubric {
  std::string name;
  std::string description;
  Scale scale;  // Of the total, and of aspects that name none.
  std::vector<Aspect> aspects;
};

// `origin` is what errors call the text.
Rubric parse_rubric(std::string_view toml, std::string_view origin);
// A built-in rubric's name, or a TOML file.
Rubric load_rubric(const std::string& name_or_path);
// Editable, and parse_rubric gives the same rubric back.
std::string to_toml(const Rubric& rubric);

}  // namespace repjudge
