#include <algorithm>

#include "table/json/json.h"
#include "table/json/json_text.h"
#include "table/text.h"

namespace repjudge {
namespace {

using Members = std::vector<JsonMember>;
using Rows = std::optional<std::vector<std::string>>;

bool all_start_with(const Members& members, char bracket) {
  return std::all_of(members.begin(), members.end(), [&](auto& member) { return member.value[0] == bracket; });
}

bool has_row_numbers(const Members& members) {
  const auto is_number = [](auto& member) {
    return std::all_of(member.key.begin() + 1, member.key.end() - 1, is_digit);
  };
  return !members.empty() && std::all_of(members.begin(), members.end(), is_number);
}

Members array_at(const Members& members, std::string_view key) {
  const auto found = std::find_if(members.begin(), members.end(), [&](auto& member) { return member.key == key; });
  return found != members.end() && found->value[0] == '[' ? members_of(found->value) : Members();
}

void add_cell(std::string& row, std::string_view key, std::string_view value) {
  if (row.empty()) row = "{}";
  row.pop_back();
  if (row.size() > 1) row += ", ";
  row.append(key[0] == '"' ? std::string(key) : '"' + std::string(key) + '"').append(": ").append(value) += '}';
}

std::vector<std::string> values_of(const Members& members) {
  std::vector<std::string> values;
  values.reserve(members.size());
  for (const auto& member : members) values.emplace_back(member.value);
  return values;
}

// {"data": [{...}, ...]}
Rows wrapped_rows(const Members& top) {
  for (const std::string_view key : {R"("data")", R"("rows")", R"("records")", R"("items")", R"("examples")",
                                     R"("instances")", R"("samples")", R"("results")"}) {
    if (const Members rows = array_at(top, key); !rows.empty() && all_start_with(rows, '{')) return values_of(rows);
  }
  return std::nullopt;
}

// {"columns": ["a", "b"], "data": [[1, 2], ...]}
Rows split_rows(const Members& top) {
  const Members columns = array_at(top, R"("columns")"), data = array_at(top, R"("data")");
  const auto is_name = [](auto& column) { return kind_of(column.value) != Cell::Kind::nested; };
  if (columns.empty() || data.empty() || !all_start_with(data, '[')) return std::nullopt;
  if (!std::all_of(columns.begin(), columns.end(), is_name)) return std::nullopt;
  std::vector<std::string> rows(data.size());
  for (size_t row = 0; row < data.size(); ++row) {
    const Members cells = members_of(data[row].value);
    if (cells.size() != columns.size()) return std::nullopt;
    for (size_t at = 0; at < cells.size(); ++at) add_cell(rows[row], columns[at].value, cells[at].value);
  }
  return rows;
}

// {"0": {"a": 1}, "1": {"a": 2}}, or {"a": {"0": 1, "1": 2}}
Rows numbered_rows(const Members& top) {
  if (top.empty() || !all_start_with(top, '{')) return std::nullopt;
  if (has_row_numbers(top)) return values_of(top);
  std::vector<std::string> rows;
  NameIndex numbers;
  for (const auto& column : top) {
    const Members cells = members_of(column.value);
    if (!has_row_numbers(cells)) return std::nullopt;
    for (const auto& cell : cells) {
      if (numbers.add(cell.key)) rows.emplace_back();
      add_cell(rows[*numbers.find(cell.key)], column.key, cell.value);
    }
  }
  return rows;
}

}  // namespace

Rows rows_of_document(std::string_view object) {
  const Members top = members_of(object);
  // These layouts repeat each name in every row, which a huge name would multiply.
  const auto is_long = [](std::string_view name) { return name.size() > 256; };
  const Members columns = array_at(top, R"("columns")");
  if (auto rows = wrapped_rows(top)) return rows;
  if (std::any_of(top.begin(), top.end(), [&](auto& member) { return is_long(member.key); }) ||
      std::any_of(columns.begin(), columns.end(), [&](auto& member) { return is_long(member.value); })) {
    return std::nullopt;
  }
  if (auto rows = split_rows(top)) return rows;
  return numbered_rows(top);
}

}  // namespace repjudge
