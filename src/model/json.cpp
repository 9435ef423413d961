#include "model/json.h"

#include <simdjson.h>

#include <bit>

#include "base/fail.h"

namespace repjudge {

namespace dom = simdjson::dom;

template <class Source>
Json Json::child(std::string_view key, const Source& element) const {
  Json value(origin_, key);
  value.present_ = !element.is_null();
  value.element_ = std::bit_cast<Element>(element);
  return value;
}

template <class Value>
Value Json::as(std::string_view description) const {
  Value value{};
  if (!present_ || std::bit_cast<dom::element>(element_).get(value) != simdjson::SUCCESS) refuse_type(description);
  return value;
}

Json Json::operator[](std::string_view key) const {
  Json found(origin_, key);
  // Of a repeated key the last counts, as in Python.
  each_member([&](std::string_view name, const Json& value) {
    if (name == key) found = value;
  });
  return found;
}

bool Json::is_text() const { return present_ && std::bit_cast<dom::element>(element_).is_string(); }

std::string_view Json::text() const { return as<std::string_view>("text"); }

bool Json::flag_or(bool fallback) const { return present_ ? as<bool>("true or false") : fallback; }

double Json::number() const { return as<double>("a number"); }

int64_t Json::integer(int64_t least, int64_t most) const {
  const auto value = as<int64_t>("a whole number");
  if (value < least || value > most) refuse_type(fmt::format("from {} to {}, not {}", least, most, value));
  return value;
}

size_t Json::size() const {
  if (!present_) return 0;
  const bool object = std::bit_cast<dom::element>(element_).is_object();
  return object ? as<dom::object>("an object").size() : as<dom::array>("a list").size();
}

void Json::each_item(const std::function<void(const Json&)>& visit) const {
  if (!present_) return;
  for (const dom::element item : as<dom::array>("a list")) visit(child(key_, item));
}

void Json::each_member(const std::function<void(std::string_view, const Json&)>& visit) const {
  if (!present_) return;
  for (const dom::key_value_pair member : as<dom::object>("an object")) {
    visit(member.key, child(member.key, member.value));
  }
}

void Json::refuse(std::string_view problem) const { fail(ErrorKind::model, "{}: {}", *origin_, problem); }

void Json::refuse_type(std::string_view description) const {
  refuse(fmt::format("{} {} {}. Is the file damaged?", key_, present_ ? "must be" : "is missing; it must be",
                     description));
}

struct JsonDocument::Parsed {
  std::string origin;
  dom::document document;
};

JsonDocument::JsonDocument(std::string_view text, std::string_view origin) : parsed_(std::make_unique<Parsed>()) {
  parsed_->origin = origin;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  dom::parser parser;
  const auto error =
      text.empty() ? simdjson::EMPTY : parser.parse_into_document(parsed_->document, text.data(), text.size()).error();
  if (error != simdjson::SUCCESS) {
    fail(ErrorKind::model, "{} is not valid JSON ({}). Was it cut off?", origin, simdjson::error_message(error));
  }
}

JsonDocument::~JsonDocument() = default;

Json JsonDocument::root() const { return Json(&parsed_->origin, "").child("the top level", parsed_->document.root()); }

}  // namespace repjudge
