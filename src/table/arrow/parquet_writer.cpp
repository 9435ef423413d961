#include <exception>

#include "base/fail.h"
#include "base/file.h"
#include "table/arrow/arrow_column.h"
#include "table/arrow/parquet.h"
#include "table/json/json_text.h"

namespace repjudge {
namespace {

constexpr size_t most_waiting_rows = 4096;

// A struct that points to the same data, for a callee that releases what it is given.
template <class Struct>
Struct borrowed(Struct owner) {
  owner.release = release_nothing;
  return owner;
}

// Rows of Parquet files with one schema are picked from their arrays, so every type survives. Other input is built
// anew from its cells.
class ParquetWriter : public TableWriter {
 public:
  explicit ParquetWriter(const Destination& destination)
      : destination_(destination), plugin_(parquet_plugin()), file_(destination.options.path), layout_(destination) {
    const auto& kept = destination.input.origin().arrow_schema;
    if (kept) {
      for (const Column& column : destination.added) columns_.emplace_back(column);
    } else {
      learn_columns();
    }

    std::vector<ArrowSchema*> children;
    children.reserve(columns_.size());
    for (ArrowColumn& column : columns_) children.push_back(column.schema());
    const ArrowSchema empty{.format = "+s", .name = "", .release = release_nothing};
    ArrowSchema input = kept ? borrowed(*kept) : empty, built = empty;
    built.n_children = children.size();
    built.children = children.data();
    void* writer = nullptr;
    check(plugin_.open(&input, &built, write_bytes, this, &writer));
    writer_ = {writer, plugin_.destroy};
  }

  void write(const RowBatch& batch, size_t row, std::span<const Value> added) override {
    if (destination_.input.origin().arrow_schema) {
      const auto [array, index] = arrow_row(batch, row);
      if (array != source_) {
        send();
        source_ = array;
      }
      rows_.push_back(index);
      for (size_t at = 0; at < added.size(); ++at) append(at, cell_of_added(added[at], scratch_));
    } else {
      rows_.push_back(0);
      append_row(batch, row, added);
    }
    if (rows_.size() >= most_waiting_rows || waiting_bytes_ >= batch_bytes) send();
  }

  std::vector<std::string> finish() override {
    send();
    check(plugin_.finish(writer_.get()));
    file_.commit();
    return destination_.input.origin().remarks;
  }

 private:
  void learn_columns() {
    for (const std::string& name : layout_.names()) columns_.emplace_back(name);
    destination_.input.look_ahead(Reach::everything, [&](const RowBatch& batch) {
      destination_.observer.stop_if_cancelled();
      for (size_t row = 0; row < batch.size(); ++row) {
        if (!batch.problem(row).empty()) {
          has_unreadable_rows_ = true;
          continue;
        }
        const auto& cells = layout_.cells(batch, row, {});
        for (size_t at = 0; at < columns_.size(); ++at)
          columns_[at].learn(cells[at], batch.storage() == RowBatch::Storage::csv);
      }
    });
    for (size_t at = 0; at < destination_.added.size(); ++at) {
      columns_[layout_.place_of_added(at)] = ArrowColumn(destination_.added[at]);
    }
    if (!has_unreadable_rows_) return;
    const NameIndex taken(layout_.names());
    std::string name(unreadable_column);
    while (taken.find(name)) name += '_';
    columns_.emplace_back(name);
  }

  void append_row(const RowBatch& batch, size_t row, std::span<const Value> added) {
    const auto& cells = layout_.cells(batch, row, added);
    const bool readable = batch.problem(row).empty();
    for (size_t at = 0; at < layout_.names().size(); ++at) append(at, readable || at > 0 ? cells[at] : Cell());
    if (has_unreadable_rows_) append(columns_.size() - 1, readable ? Cell() : cells[0]);
  }

  void append(size_t column, const Cell& cell) {
    columns_[column].append(cell);
    waiting_bytes_ += cell.text.size() + sizeof(int64_t);
  }

  void send() {
    if (rows_.empty()) return;
    std::vector<ArrowArray*> children;
    children.reserve(columns_.size());
    for (ArrowColumn& column : columns_) children.push_back(column.array());
    const void* no_nulls = nullptr;
    ArrowArray input = source_ ? borrowed(*source_) : ArrowArray();
    ArrowArray built{.length = static_cast<int64_t>(rows_.size()),
                     .n_buffers = 1,
                     .n_children = static_cast<int64_t>(children.size()),
                     .buffers = &no_nulls,
                     .children = children.data(),
                     .release = release_nothing};
    check(plugin_.write(writer_.get(), source_ ? &input : nullptr, rows_.data(), &built));
    for (ArrowColumn& column : columns_) column.clear();
    rows_.clear();
    waiting_bytes_ = 0;
  }

  static bool write_bytes(void* context, const char* bytes, int64_t size) {
    auto& self = *static_cast<ParquetWriter*>(context);
    try {
      self.file_.file().write({bytes, static_cast<size_t>(size)});
    } catch (...) {
      self.write_failure_ = std::current_exception();
    }
    return !self.write_failure_;
  }

  void check(const char* cause) const {
    if (write_failure_) std::rethrow_exception(write_failure_);
    if (cause) fail(ErrorKind::system, "cannot write {}: {}", destination_.options.path, cause);
  }

  Destination destination_;
  const ParquetPlugin& plugin_;
  AtomicFile file_;
  std::exception_ptr write_failure_;
  RowLayout layout_;
  std::vector<ArrowColumn> columns_;
  bool has_unreadable_rows_ = false;
  std::shared_ptr<const ArrowArray> source_;
  std::vector<int64_t> rows_;
  size_t waiting_bytes_ = 0;
  std::string scratch_;
  std::shared_ptr<void> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> write_parquet(const Destination& destination) {
  return std::make_unique<ParquetWriter>(destination);
}

}  // namespace repjudge
