#include "table/shard.h"

#include <charconv>

#include "base/fail.h"

namespace repjudge {
namespace {

class Share : public RowBatch {
 public:
  Share(std::unique_ptr<RowBatch> all, Shard rows) : all_(std::move(all)), rows_(rows) {}

  size_t size() const override { return rows_.share_of(all_->size()); }
  uint64_t row_number(size_t row) const override { return all_->row_number(at(row)); }
  std::string location(size_t row) const override { return all_->location(at(row)); }
  std::string_view problem(size_t row) const override { return all_->problem(at(row)); }
  Cell cell(size_t row, std::string_view column) const override { return all_->cell(at(row), column); }
  void fields(size_t row, std::vector<Field>& out) const override { all_->fields(at(row), out); }
  Storage storage() const override { return all_->storage(); }
  std::string_view raw(size_t row) const override { return all_->raw(at(row)); }
  std::pair<const RowBatch*, size_t> holder(size_t row) const override { return all_->holder(at(row)); }

 private:
  size_t at(size_t row) const { return rows_.first + row * rows_.count; }

  std::unique_ptr<RowBatch> all_;
  Shard rows_;
};

}  // namespace

Shard parse_shard(std::string_view text) {
  if (text.empty()) return {};
  const auto number = [](std::string_view digits) -> int64_t {
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    return error == std::errc() && end == digits.end() ? static_cast<int64_t>(value) : -1;
  };
  const size_t slash = text.find('/');
  const int64_t index = number(text.substr(0, slash));
  const int64_t count = slash == std::string_view::npos ? -1 : number(text.substr(slash + 1));
  if (index < 0 || count < 1 || index > count) {
    fail(ErrorKind::usage, "--shard {} is not I/N. For four shards use 0/4 to 3/4, or 1/4 to 4/4.", text);
  }
  return {static_cast<uint64_t>(index % count), static_cast<uint64_t>(count)};
}

std::unique_ptr<RowBatch> take_share(std::unique_ptr<RowBatch> batch, Shard shard) {
  if (shard.count == 1) return batch;
  const uint64_t first = (shard.first + shard.count - batch->row_number(0) % shard.count) % shard.count;
  if (first >= batch->size()) return nullptr;
  return std::make_unique<Share>(std::move(batch), Shard{first, shard.count});
}

}  // namespace repjudge
