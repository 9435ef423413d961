#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "table/limits.h"
#include "table/xlsx/sheet_layout.h"
#include "table/xlsx/xlsx.h"

namespace repjudge {
namespace {

auto cell_at_or_after(const SheetRow& row, size_t column) {
  return std::lower_bound(row.cells.begin(), row.cells.end(), column,
                          [](auto& cell, size_t at) { return cell.column < at; });
}

const SheetCell* find_cell(const SheetRow& row, size_t column) {
  const auto found = cell_at_or_after(row, column);
  return found != row.cells.end() && found->column == column ? &*found : nullptr;
}

class SheetBatch : public FileBatch {
 public:
  SheetBatch(std::shared_ptr<const SheetLayout> layout, std::shared_ptr<const Header> header,
             std::vector<SheetRow> rows)
      : layout_(std::move(layout)), header_(std::move(header)), rows_(std::move(rows)) {}

  size_t size() const override { return rows_.size(); }
  std::string location(size_t row) const override {
    return fmt::format("{}, row {}", header_->file(), rows_[row].number);
  }
  std::string_view problem(size_t row) const override {
    const auto& cells = rows_[row].cells;
    const size_t first = layout_->first_column;
    const bool has_gap = cells.size() > 1 && cells[0].column == first && cells[1].column > first + 1;
    return has_gap && labels_totals(cells[0].cell().text) ? totals_problem : std::string_view();
  }
  Storage storage() const override { return Storage::xlsx; }
  std::string_view raw(size_t row) const override {
    std::string text;
    for (const SheetCell& cell : rows_[row].cells) text.append(text.empty() ? "" : ", ").append(cell.cell().text);
    return keep(text);
  }

  Cell cell(size_t row, std::string_view column) const override {
    const auto index = header_->find(column);
    const SheetCell* found =
        index && problem(row).empty() ? find_cell(rows_[row], layout_->first_column + *index) : nullptr;
    return found ? found->cell() : Cell();
  }

  void fields(size_t row, std::vector<Field>& out) const override {
    out.clear();
    if (!problem(row).empty()) return;
    for (const std::string& name : header_->names()) out.push_back({name});
    for (const SheetCell& cell : rows_[row].cells) out.at(cell.column - layout_->first_column).cell = cell.cell();
  }

 private:
  std::shared_ptr<const SheetLayout> layout_;
  std::shared_ptr<const Header> header_;
  std::vector<SheetRow> rows_;
};

class XlsxReader : public RowSource {
 public:
  explicit XlsxReader(std::shared_ptr<const SheetLayout> layout)
      : layout_(std::move(layout)),
        header_(std::make_shared<Header>(layout_->book.package().name, layout_->titles)),
        rows_(layout_->book, *layout_->sheet) {
    header_->from_spreadsheet = true;
    header_->rows_above = layout_->rows_above;
    if (layout_->is_one_of_several) header_->chosen_sheet = layout_->sheet->name;
    for (size_t row = 0; row <= layout_->rows_above; ++row) rows_.next();
  }

  Header* header() override { return header_.get(); }
  double progress() const override { return static_cast<double>(given_) / std::max<size_t>(layout_->rows, 1); }

  std::unique_ptr<FileBatch> next(size_t max_rows) override {
    std::vector<SheetRow> rows;
    for (size_t bytes = 0; rows.size() < max_rows && bytes < batch_bytes && given_ < layout_->rows; ++given_) {
      auto row = rows_.next();
      if (!row) break;
      spread_merged_cells(*row);
      bytes += row->bytes + row->cells.size() * sizeof(SheetCell);
      rows.push_back(*std::move(row));
    }
    return rows.empty() ? nullptr : std::make_unique<SheetBatch>(layout_, header_, std::move(rows));
  }

 private:
  // A question that is merged down beside several responses belongs to each of them.
  void spread_merged_cells(SheetRow& row) {
    std::erase_if(spreading_, [&](auto& entry) { return entry.second.first < row.number; });
    for (const auto& [column, spread] : spreading_) {
      if (find_cell(row, column)) continue;
      row.cells.insert(cell_at_or_after(row, column), spread.second);
      row.bytes += spread.second.cell().text.size();
    }
    if (row.bytes > limits::row_bytes) fail_for_long_row(fmt::format("{}, row {}", header_->file(), row.number));
    for (; next_merged_ < layout_->merged.size() && layout_->merged[next_merged_].first_row <= row.number;
         ++next_merged_) {
      const MergedCells& merged = layout_->merged[next_merged_];
      const SheetCell* top = merged.first_row == row.number ? find_cell(row, merged.column) : nullptr;
      if (top) spreading_.insert_or_assign(merged.column, std::pair(merged.last_row, *top));
    }
  }

  std::shared_ptr<const SheetLayout> layout_;
  std::shared_ptr<Header> header_;
  SheetRows rows_;
  size_t given_ = 0, next_merged_ = 0;
  std::map<size_t, std::pair<size_t, SheetCell>> spreading_;  // By column: the last row, and the cell.
};

}  // namespace

std::unique_ptr<RowSource> read_xlsx(InputFile& file, const std::string& sheet) {
  if (!file.findings) {
    const std::string path = file.whole();
    file.findings = std::make_shared<const SheetLayout>(Package{file.name(), path, file.size()}, sheet);
  }
  return std::make_unique<XlsxReader>(std::static_pointer_cast<const SheetLayout>(file.findings));
}

}  // namespace repjudge
