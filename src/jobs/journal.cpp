#include "jobs/journal.h"

#include <array>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/hash.h"
#include "base/wording.h"

namespace repjudge {
namespace {

using Json = nlohmann::json;

// Comes before each result, which is MessagePack.
struct Header {
  uint64_t work_tag = 0;
  uint64_t row = 0;
  uint64_t size = 0;
  uint64_t check = 0;
  std::array<char, 32> seal{};

  // Tells a header from whatever a crash left at the end of the file.
  uint64_t expected_check() const { return ~work_tag ^ (row * 0x9e3779b97f4a7c15) ^ (size * 0xc2b2ae3d27d4eb4f); }
};

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T read_value(const File& file, uint64_t offset) {
  T value{};
  file.read_at(offset, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

std::string encode(const std::vector<Values>& outputs) {
  const auto to_json = []<class T>(const T& cell) {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return Json();
    } else {
      return Json(cell);
    }
  };
  Json rows = Json::array();
  for (const Values& output : outputs) {
    Json& cells = rows.emplace_back(Json::array());
    for (const Value& cell : output) cells.push_back(std::visit(to_json, cell));
  }
  std::string bytes;
  Json::to_msgpack(rows, bytes);
  return bytes;
}

Value to_value(const Json& cell) {
  if (cell.is_boolean()) return cell.get<bool>();
  if (cell.is_number_integer()) return cell.get<int64_t>();
  if (cell.is_number()) return cell.get<double>();
  if (cell.is_string()) return cell.get<std::string>();
  if (cell.is_array()) return cell.get<std::vector<std::string>>();
  return {};
}

std::vector<Values> decode(const std::string& bytes) {
  std::vector<Values> outputs;
  for (const Json& cells : Json::from_msgpack(bytes)) {
    Values& output = outputs.emplace_back();
    for (const Json& cell : cells) output.push_back(to_value(cell));
  }
  return outputs;
}

File open_alone(const std::filesystem::path& output) {
  std::optional<File> file = open_locked(hidden_companion(output, "journal"));
  if (!file) fail(ErrorKind::system, "another run is writing {}. Wait for it, or name another file.", output.string());
  return std::move(*file);
}

}  // namespace

Journal::Journal(const std::filesystem::path& output, std::string fingerprint, bool fresh)
    : file_(open_alone(output)),
      fingerprint_(std::move(fingerprint)),
      work_tag_(std::hash<std::string>()(fingerprint_)),
      index_(file_.path()) {
  if (fresh) file_.truncate(0);
  index_entries();
}

Journal::~Journal() {
  std::error_code ignored;
  if (discarded_ || std::filesystem::is_empty(file_.path(), ignored)) std::filesystem::remove(file_.path(), ignored);
}

// Entries of other work stay, so that a command run by mistake does not cost the results of the one that was meant.
void Journal::index_entries() {
  const uint64_t size = file_.size();
  uint64_t offset = 0;
  while (size - offset >= sizeof(Header)) {
    const auto header = read_value<Header>(file_, offset);
    if (header.check != header.expected_check() || header.size > size - offset - sizeof(Header)) break;
    offset += sizeof(Header);
    if (header.work_tag == work_tag_) {
      index_.file().write_at(header.row * sizeof offset, bytes_of(offset));
      indexed_rows_ = std::max(indexed_rows_, header.row + 1);
      has_results_ = true;
    }
    offset += header.size;
  }
  file_.truncate(offset);
}

std::string Journal::seal(std::span<const Example> examples, std::string_view result) const {
  Hasher hasher;
  hasher.add_field(fingerprint_).add_field(result);
  for (const Example& example : examples) {
    // Naming every member makes a new one a compile error here, and not a stale result.
    const auto& [row, id, question, turn_starts, response, rival, reference, context, author, rival_author, problem] =
        example;
    hasher.add(bytes_of(row)).add(bytes_of(turn_starts.size()));
    for (const size_t start : turn_starts) hasher.add(bytes_of(start));
    for (const auto* text : {&id, &question, &response, &author, &rival_author, &problem}) hasher.add_field(*text);
    for (const auto* text : {&rival, &reference, &context}) {
      hasher.add(bytes_of(text->has_value()));
      if (*text) hasher.add_field(**text);
    }
  }
  return hasher.hex().substr(0, sizeof(Header::seal));
}

std::optional<std::vector<Values>> Journal::find(uint64_t row, std::span<const Example> examples) const {
  const uint64_t offset = row < indexed_rows_ ? read_value<uint64_t>(index_.file(), row * sizeof(uint64_t)) : 0;
  if (offset == 0) return std::nullopt;
  const auto header = read_value<Header>(file_, offset - sizeof(Header));
  std::string result(header.size, 0);
  file_.read_at(offset, std::as_writable_bytes(std::span(result)));
  if (seal(examples, result) != bytes_of(header.seal)) return std::nullopt;
  return decode(result);
}

std::string Journal::entry(uint64_t row, std::span<const Example> examples, const std::vector<Values>& outputs) const {
  const std::string result = encode(outputs);
  Header header{work_tag_, row, result.size()};
  header.check = header.expected_check();
  seal(examples, result).copy(header.seal.data(), header.seal.size());
  return std::string(bytes_of(header)) + result;
}

void Journal::append(std::string_view entries) {
  const std::scoped_lock lock(appending_);
  file_.write(entries);
  if (!entries.empty()) has_results_ = true;
}

std::string resumed_remark(uint64_t rows) {
  return fmt::format("Took {} from an earlier, unfinished run.", counted(rows, "row"));
}

}  // namespace repjudge
