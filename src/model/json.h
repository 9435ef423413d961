#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace repjudge {

class JsonDocument;

// A value in one of a model's JSON files. Asking for the wrong type is an Error that names the file and the key.
// A missing key and null are alike: absent.
class Json {
 public:
  explicit operator bool() const { return present_; }
  // A key of an absent value is absent.
  Json operator[](std::string_view key) const;
  Json otherwise(const Json& other) const { return present_ ? *this : other; }

  bool is_text() const;
  std::string_view text() const;
  std::string_view text_or(std::string_view fallback) const { return present_ ? text() : fallback; }
  bool flag_or(bool fallback) const;
  double number() const;
  double number_or(double fallback) const { return present_ ? number() : fallback; }
  int64_t integer(int64_t least, int64_t most) const;

  // Of an array or an object. Absent values are empty.
  size_t size() const;
  void each_item(const std::function<void(const Json& item)>& visit) const;
  void each_member(const std::function<void(std::string_view key, const Json& value)>& visit) const;

  // An Error: the file's name, then `problem`.
  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  friend class JsonDocument;
  using Element = std::array<uint64_t, 2>;  // A simdjson element, whose header is too heavy to share.

  Json(const std::string* origin, std::string_view key) : origin_(origin), key_(key) {}
  template <class Source>
  Json child(std::string_view key, const Source& element) const;
  template <class Value>
  Value as(std::string_view description) const;
  [[noreturn]] void refuse_type(std::string_view description) const;

  const std::string* origin_;
  std::string_view key_;
  bool present_ = false;
  Element element_{};
};

// Owns what its values point to.
class JsonDocument {
 public:
  // `origin` is what errors call the text.
  JsonDocument(std::string_view text, std::string_view origin);
  ~JsonDocument();

  Json root() const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace repjudge
