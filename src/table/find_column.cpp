#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "table/table_reader.h"
#include "table/text.h"

namespace repjudge {

std::vector<std::string> columns_named(const TableReader& table, std::string_view name, Reach reach) {
  const std::string key = name_key(name);
  const auto& titles = table.origin().titles;
  std::vector<std::string> found;
  for (const std::string& column : table.columns_within(reach)) {
    const auto title = titles.find(column);
    if (name_key(column) == key || (title != titles.end() && name_key(title->second) == key)) found.push_back(column);
  }
  return found;
}

std::optional<std::string> find_column(const TableReader& table, std::string_view name) {
  for (const Reach reach : {Reach::first_rows, Reach::everything}) {
    const auto& columns = table.columns_within(reach);
    if (std::find(columns.begin(), columns.end(), name) != columns.end()) return std::string(name);
  }
  const auto found = columns_named(table, name, Reach::everything);
  if (found.size() > 1) {
    fail(ErrorKind::usage, "in {}, \"{}\" could mean \"{}\". Spell one exactly.", table.name(), name,
         fmt::join(found, "\" or \""));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::string require_column(const TableReader& table, std::string_view name, std::string_view flag) {
  if (auto column = find_column(table, name)) return *std::move(column);
  fail_for_lack_of(table, fmt::format("column \"{}\"", name), fmt::format("Name one of those with {}.", flag));
}

void fail_for_lack_of(const TableReader& table, std::string_view what, std::string_view advice) {
  const auto& columns = table.columns();
  if (columns.empty()) {
    table.look_ahead(Reach::first_rows, [](const RowBatch& batch) {
      if (!batch.problem(0).empty()) fail(ErrorKind::input, "{}: {}", batch.location(0), batch.problem(0));
    });
    fail(ErrorKind::input, "{} holds no rows.", table.name());
  }
  constexpr size_t most_listed = 40, longest_name = 100;
  std::vector<std::string> listed;
  for (size_t at = 0; at < std::min(columns.size(), most_listed); ++at) {
    listed.push_back(with_bad_bytes_spelled(without_outer_blanks(columns[at]).substr(0, longest_name)));
  }
  if (columns.size() > most_listed) listed.push_back(fmt::format("and {} more", columns.size() - most_listed));
  fail(ErrorKind::usage, "no {} in {} (found: {}). {}", what, table.name(), fmt::join(listed, ", "), advice);
}

}  // namespace repjudge
