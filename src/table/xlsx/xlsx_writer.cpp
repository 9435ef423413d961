#include <algorithm>

#include "base/fail.h"
#include "base/wording.h"
#include "table/limits.h"
#include "table/survey.h"
#include "table/xlsx/sheet_xml.h"
#include "table/xlsx/xlsx.h"
#include "table/xlsx/zip_writer.h"

namespace repjudge {
namespace {

constexpr std::string_view advice = "Write .csv, .jsonl or .parquet instead.";
constexpr size_t narrowest = 10, widest = 60, block_bytes = 1 << 16;

// Excel counts UTF-16 units.
size_t characters_of(std::string_view text) {
  size_t count = 0;
  for (const unsigned char byte : text) count += ((byte & 0xC0) != 0x80) + (byte >= 0xF0);
  return count;
}

class XlsxWriter : public TableWriter {
 public:
  explicit XlsxWriter(const Destination& destination)
      : destination_(destination), layout_(destination), zip_(destination.options.path) {
    if (layout_.titles().size() > limits::columns) fail_for_too_many_columns(destination.options.path);
    if (destination.input.origin().has_untyped_cells) survey_.emplace(destination.input, Reach::everything);
    // Adding columns is slow work, and writes every row. Merely picking rows may leave out those that do not fit.
    if (!destination.added.empty()) check_input();

    for (const WorkbookPart& part : workbook_parts()) {
      zip_.start_part(part.name);
      zip_.write(part.xml);
    }
    zip_.start_part(sheet_part);
    xml_ = sheet_start(column_widths());
    for (const std::string& title : layout_.titles()) {
      if (characters_of(title) > cell_characters)
        fail(ErrorKind::input, "a column's name is too long for XLSX. {}", advice);
      cells_.push_back({title.empty() ? Cell::Kind::null : Cell::Kind::text, title});
    }
    append_sheet_row(xml_, ++rows_, cells_);
  }

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    check_rows(rows_);
    cells_ = checked_cells(batch, row, added);
    if (batch.storage() == RowBatch::Storage::csv && batch.problem(row).empty()) {
      const auto& names = destination_.input.columns();
      for (size_t at = 0; at < names.size(); ++at) cells_[at] = survey_->typed(names[at], cells_[at]);
    }
    append_sheet_row(xml_, ++rows_, cells_);
    if (xml_.size() < block_bytes) return;
    zip_.write(xml_);
    xml_.clear();
  }

  std::vector<std::string> finish() override {
    zip_.write(xml_ += sheet_end);
    zip_.finish();
    return destination_.input.origin().remarks;
  }

 private:
  void check_rows(uint64_t rows) const {
    if (rows < sheet_rows) return;
    fail(ErrorKind::input, "{}: a sheet holds only {} rows below its header. {}", destination_.options.path,
         with_commas(sheet_rows - 1), advice);
  }

  const std::vector<Cell>& checked_cells(const RowBatch& batch, size_t row, std::span<const Value> added) {
    const auto& cells = layout_.cells(batch, row, added);
    for (size_t at = 0; at < layout_.titles().size(); ++at) {
      if (cells[at].text.size() <= cell_characters || characters_of(cells[at].text) <= cell_characters) continue;
      fail(ErrorKind::input, "{}: {} has {} characters, but an XLSX cell holds only {}. {}", batch.location(row),
           layout_.titles()[at], with_commas(characters_of(cells[at].text)), with_commas(cell_characters), advice);
    }
    return cells;
  }

  void check_input() {
    destination_.input.look_ahead(Reach::everything, [&](const RowBatch& batch) {
      destination_.observer.stop_if_cancelled();
      for (size_t row = 0; row < batch.size(); ++row) checked_cells(batch, row, {});
    });
    check_rows(destination_.input.expected_rows().value_or(0));
  }

  std::vector<size_t> column_widths() {
    std::vector<size_t> widths;
    for (const std::string& title : layout_.titles()) widths.push_back(title.size());
    for (size_t at = 0; at < destination_.added.size(); ++at) {
      if (destination_.added[at].type == ColumnType::text) widths[layout_.place_of_added(at)] = widest / 2;
    }
    destination_.input.look_ahead(Reach::first_rows, [&](const RowBatch& batch) {
      for (size_t row = 0; row < batch.size(); ++row) {
        const auto& cells = layout_.cells(batch, row, {});
        for (size_t at = 0; at < widths.size(); ++at) widths[at] = std::max(widths[at], cells[at].text.size());
      }
    });
    for (size_t& width : widths) width = std::clamp(width + 2, narrowest, widest);
    return widths;
  }

  Destination destination_;
  RowLayout layout_;
  ZipWriter zip_;
  std::optional<Survey> survey_;
  std::vector<Cell> cells_;
  std::string xml_;
  size_t rows_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> write_xlsx(const Destination& destination) {
  return std::make_unique<XlsxWriter>(destination);
}

}  // namespace repjudge
