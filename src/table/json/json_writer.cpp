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
    for (const Column& column : destination.added) added_index_.add(column.name);
    if (destination.input.origin().has_untyped_cells) survey_.emplace(destination.input, Reach::files);
  }

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    std::string& out = stream_.text();
    if (as_array_) out += rows_ == 0 ? "[\n" : ",\n";
    ++rows_;
    row_start_ = out.size();
    placed_.assign(added.size(), false);
    if (!batch.problem(row).empty()) {
      add_key(out += '{', unreadable_column);
      append_json_string(out, with_bad_bytes_spelled(batch.raw(row)));
    } else if (batch.storage() == RowBatch::Storage::json) {
      append_on_one_line(out, batch.raw(row));
      if (!added.empty()) replace_values(out, added);
      out.pop_back();
    } else {
      add_cells(out += '{', batch, row, added);
    }
    for (size_t at = 0; at < added.size(); ++at) {
      if (placed_[at]) continue;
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

  // The added value that goes in the place of this input column, if any.
  const Value* replacement_of(std::string_view name, std::span<const Value> added) {
    const auto at = added_index_.find(name);
    if (!at) return nullptr;
    destination_.refuse_if_added(name);  // A pipe's later rows were not seen at the start.
    placed_[*at] = true;
    return &added[*at];
  }

  void add_cells(std::string& out, const RowBatch& batch, size_t row, std::span<const Value> added) {
    batch.fields(row, fields_);
    for (const auto& [name, cell] : fields_) {
      add_key(out, name);
      if (const Value* value = replacement_of(name, added)) {
        append_json(out, *value);
      } else {
        append_json(out, batch.storage() == RowBatch::Storage::csv ? survey_->typed(name, cell) : cell);
      }
    }
  }

  // Rewrites the object that ends `out`.
  void replace_values(std::string& out, std::span<const Value> added) {
    const std::string object = out.substr(row_start_);
    out.resize(row_start_);
    size_t copied = 0;
    std::string scratch;
    for (const auto& [key, old] : members_of(object)) {
      const Value* value = replacement_of(unquoted(key, scratch), added);
      if (!value) continue;
      const size_t start = old.data() - object.data();
      append_json(out.append(object, copied, start - copied), *value);
      copied = start + old.size();
    }
    out.append(object, copied);
  }

  Destination destination_;
  bool as_array_;
  OutputStream stream_;
  std::optional<Survey> survey_;
  NameIndex added_index_;
  std::vector<bool> placed_;
  std::vector<Field> fields_;
  uint64_t rows_ = 0;
  size_t row_start_ = 0;
};

}  // namespace

std::unique_ptr<TableWriter> write_json(const Destination& destination, bool as_array) {
  return std::make_unique<JsonWriter>(destination, as_array);
}

}  // namespace repjudge
