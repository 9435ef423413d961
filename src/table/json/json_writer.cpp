#include "table/json/json.h"
#include "table/json/json_text.h"
#include "table/output_stream.h"
#include "table/survey.h"
#include "table/text.h"

namespace repjudge {
namespace {

class JsonWriter : public TableWriter {
 public:
  JsonWriter(const Destination& destination, bool as_array)
      : destination_(destination), as_array_(as_array), stream_(destination) {
    if (destination.input.origin().has_untyped_cells) survey_.emplace(destination.input, Reach::files);
  }

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    std::string& out = stream_.text();
    if (as_array_) out += rows_ == 0 ? "[\n" : ",\n";
    ++rows_;
    row_start_ = out.size();
    if (!batch.problem(row).empty()) {
      add_key(out += '{', unreadable_column);
      append_json_string(out, with_bad_bytes_spelled(batch.raw(row)));
    } else if (batch.storage() == RowBatch::Storage::json) {
      if (!added.empty()) check_names(batch, row);
      append_on_one_line(out, batch.raw(row));
      out.pop_back();
    } else {
      add_cells(out += '{', batch, row);
    }
    for (size_t at = 0; at < added.size(); ++at) {
      add_key(out, destination_.added[at].name);
      append_json(out, added[at]);
    }
    out += as_array_ ? "}" : "}\n";
    stream_.end_row();
  }

  void flush() override { stream_.flush(); }

  std::vector<std::string> finish() override {
    if (as_array_) stream_.text() += rows_ == 0 ? "[]\n" : "\n]\n";
    stream_.finish();
    return destination_.input.origin().remarks;
  }

 private:
  void add_key(std::string& out, std::string_view name) const {
    if (without_outer_blanks(std::string_view(out).substr(row_start_)) != "{") out += ", ";
    append_json_string(out, name);
    out += ": ";
  }

  void add_cells(std::string& out, const RowBatch& batch, size_t row) {
    batch.fields(row, fields_);
    for (auto [name, cell] : fields_) {
      add_key(out, name);
      if (batch.storage() == RowBatch::Storage::csv) cell = survey_->typed(name, cell);
      append_json(out, cell);
    }
  }

  // A pipe's later rows were not seen when the added names were checked.
  void check_names(const RowBatch& batch, size_t row) {
    batch.fields(row, fields_);
    for (const Field& field : fields_) destination_.refuse_if_added(field.name);
  }

  Destination destination_;
  bool as_array_;
  OutputStream stream_;
  std::optional<Survey> survey_;
  std::vector<Field> fields_;
  uint64_t rows_ = 0;
  size_t row_start_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> write_json(const Destination& destination, bool as_array) {
  return std::make_unique<JsonWriter>(destination, as_array);
}

}  // namespace repjudge
