#include "table/memory_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/json/json_text.h"
#include "table/table_writer.h"

namespace repjudge {
namespace {

struct Contents {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::vector<std::pair<Cell::Kind, std::string>>> rows;
};

class MemoryBatch final : public RowBatch {
 public:
  MemoryBatch(const Contents& contents, size_t first, size_t size) : contents_(contents), first_(first), size_(size) {}

  size_t size() const override { return size_; }
  uint64_t row_number(size_t row) const override { return first_ + row; }
  std::string location(size_t row) const override {
    return fmt::format("{}, row {}", contents_.name, first_ + row + 1);
  }
  std::string_view problem(size_t /*row*/) const override { return {}; }
  Storage storage() const override { return Storage::xlsx; }  // Cells with types, under one header.
  std::string_view raw(size_t /*row*/) const override { return {}; }

  Cell cell(size_t row, std::string_view column) const override {
    const auto found = std::ranges::find(contents_.columns, column);
    return found == contents_.columns.end() ? Cell() : cell_at(row, found - contents_.columns.begin());
  }

  void fields(size_t row, std::vector<Field>& out) const override {
    out.clear();
    for (const std::string& column : contents_.columns) out.push_back({column, cell_at(row, out.size())});
  }

 private:
  Cell cell_at(size_t row, size_t column) const {
    const auto& [kind, text] = contents_.rows[first_ + row][column];
    return {kind, text};
  }

  const Contents& contents_;
  size_t first_, size_;
};

class MemoryTable final : public TableReader {
 public:
  MemoryTable(Contents contents, TableOrigin origin) : contents_(std::move(contents)), origin_(std::move(origin)) {}

  std::string name() const override { return contents_.name; }
  const TableOrigin& origin() const override { return origin_; }
  const std::vector<std::string>& columns_within(Reach /*reach*/) const override { return contents_.columns; }
  void look_ahead(Reach /*reach*/, const std::function<void(const RowBatch&)>& visit) const override {
    visit(MemoryBatch(contents_, 0, contents_.rows.size()));
  }
  std::unique_ptr<RowBatch> next(size_t max_rows) override {
    const size_t size = std::min(max_rows, contents_.rows.size() - read_);
    read_ += size;
    return size == 0 ? nullptr : std::make_unique<MemoryBatch>(contents_, read_ - size, size);
  }
  bool ready() override { return true; }
  std::optional<uint64_t> expected_rows() const override { return contents_.rows.size(); }
  void rewind() override { read_ = 0; }
  void focus(std::vector<std::string> /*columns*/) override {}

 private:
  Contents contents_;
  TableOrigin origin_;
  size_t read_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> memory_table(std::string name, std::vector<std::string> columns,
                                          const std::vector<Values>& rows, std::vector<std::filesystem::path> files) {
  Contents contents{std::move(name), std::move(columns)};
  std::string storage;
  for (const Values& row : rows) {
    auto& cells = contents.rows.emplace_back();
    for (const Value& value : row) {
      const Cell cell = cell_of_added(value, storage);
      cells.emplace_back(cell.kind, cell.text);
    }
  }
  // People open these in a spreadsheet.
  return std::make_unique<MemoryTable>(std::move(contents),
                                       TableOrigin{.files = std::move(files), .from_spreadsheet = true});
}

std::vector<std::string> write_rows(const OutputOptions& output, TableReader& table, Observer& observer) {
  const auto writer = create_table(output, table, {}, observer);
  while (const auto batch = table.next(1024)) {
    for (size_t row = 0; row < batch->size(); ++row) writer->write(*batch, row, {});
  }
  return writer->finish();
}

}  // namespace repjudge
