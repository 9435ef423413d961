#include "table/json/json_rows.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/fail.h"
#include "table/header.h"
#include "table/json/json_text.h"
#include "table/limits.h"
#include "table/text.h"

namespace repjudge {
namespace {

struct DecodedRow {
  std::string_view raw;
  std::vector<Field> fields;
};

std::string place_of(const std::string& name, size_t row) { return fmt::format("{}, row {}", name, row + 1); }

class JsonRowsBatch final : public RowBatch {
 public:
  JsonRowsBatch(const std::string& name, std::span<const DecodedRow> rows, size_t first)
      : name_(name), rows_(rows), first_(first) {}

  size_t size() const override { return rows_.size(); }
  uint64_t row_number(size_t row) const override { return first_ + row; }
  std::string location(size_t row) const override { return place_of(name_, first_ + row); }
  std::string_view problem(size_t /*row*/) const override { return {}; }
  void fields(size_t row, std::vector<Field>& out) const override { out = rows_[row].fields; }
  Storage storage() const override { return Storage::json; }
  std::string_view raw(size_t row) const override { return rows_[row].raw; }

  // Of two equal keys the last one counts, as in a file.
  Cell cell(size_t row, std::string_view column) const override {
    const std::vector<Field>& fields = rows_[row].fields;
    const auto found =
        std::find_if(fields.rbegin(), fields.rend(), [&](const Field& field) { return field.name == column; });
    return found == fields.rend() ? Cell() : found->cell;
  }

 private:
  const std::string& name_;
  std::span<const DecodedRow> rows_;
  size_t first_;
};

class JsonRows final : public TableReader {
 public:
  JsonRows(std::string name, std::span<const std::string_view> rows) : name_(std::move(name)) {
    for (const std::string_view row : rows) add(without_outer_blanks(row));
  }

  std::string name() const override { return name_; }
  const TableOrigin& origin() const override { return origin_; }
  const std::vector<std::string>& columns_within(Reach /*reach*/) const override { return columns_; }
  bool ready() override { return true; }
  std::optional<uint64_t> expected_rows() const override { return rows_.size(); }
  void rewind() override { given_ = 0; }
  void focus(std::vector<std::string> /*columns*/) override {}

  void look_ahead(Reach /*reach*/, const std::function<void(const RowBatch&)>& visit) const override {
    if (!rows_.empty()) visit(JsonRowsBatch(name_, rows_, 0));
  }

  std::unique_ptr<RowBatch> next(size_t max_rows) override {
    const size_t count = std::min(max_rows, rows_.size() - given_), first = std::exchange(given_, given_ + count);
    return count == 0 ? nullptr : std::make_unique<JsonRowsBatch>(name_, std::span(rows_).subspan(first, count), first);
  }

 private:
  void add(std::string_view raw) {
    if (raw.size() > limits::row_bytes) fail_for_long_row(place_of(name_, rows_.size()));
    std::vector<JsonMember> members;
    std::string problem = split_json(raw, members, limits::columns + 1);
    if (problem.empty() && raw[0] != '{') problem = "a row must be a JSON object, like {\"question\": ...}.";
    if (problem.empty() && !is_valid_utf8(raw)) problem = "the text is not UTF-8.";
    if (!problem.empty()) fail(ErrorKind::input, "{}: {}", place_of(name_, rows_.size()), problem);

    DecodedRow& row = rows_.emplace_back(DecodedRow{raw});
    for (const JsonMember& member : members) {
      Field& field = row.fields.emplace_back(Field{kept(unquoted(member.key, scratch_))});
      field.cell = cell_of(member.value, scratch_);
      field.cell.text = kept(field.cell.text);
      if (column_index_.add(field.name)) columns_.emplace_back(field.name);
    }
    if (std::max(columns_.size(), members.size()) > limits::columns) fail_for_too_many_columns(name_);
  }

  std::string_view kept(std::string_view text) {
    return text.data() == scratch_.data() ? decoded_.emplace_back(text) : text;
  }

  std::string name_, scratch_;
  TableOrigin origin_;
  std::vector<DecodedRow> rows_;
  std::deque<std::string> decoded_;
  std::vector<std::string> columns_;
  NameIndex column_index_;
  size_t given_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> json_rows(std::string name, std::span<const std::string_view> rows) {
  return std::make_unique<JsonRows>(std::move(name), rows);
}

}  // namespace repjudge
