#include "jobs/label_reading.h"

#include <cmath>
#include <map>

#include "table/text.h"

namespace repjudge {

std::optional<double> label_value(const Cell& cell) {
  static const std::map<std::string, double> words = {
      {"pass", 1}, {"passed", 1}, {"yes", 1},   {"correct", 1},   {"通过", 1},   {"是", 1},
      {"fail", 0}, {"failed", 0}, {"no", 0},    {"incorrect", 0}, {"不通过", 0}, {"否", 0},
      {"", NAN},   {"na", NAN},   {"n/a", NAN}, {"nan", NAN},     {"null", NAN}, {"none", NAN}};
  if (cell.kind == Cell::Kind::null) return NAN;
  if (const std::optional<double> number = number_in(cell)) return number;
  const auto found = words.find(folded(cell.text));
  return found == words.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace repjudge
