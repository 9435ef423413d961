#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace repjudge {

// A value of JSON as language models write it. Valid JSON reads exactly as the standard says. Also read: trailing
// commas, unknown escapes (kept as written), raw line breaks and quotation marks in strings, single and curly quotes,
// bare keys and full-width punctuation.
struct LooseValue {
  enum class Kind { null, bare, string, array, object };

  Kind kind = Kind::null;
  std::string text;               // A string's content, or a bare value as written: 4, true, 4/5.
  std::vector<std::string> keys;  // An object's, one for each item.
  std::vector<LooseValue> items;
};

struct FoundObject {
  LooseValue value;
  std::string_view source;
};

struct FoundObjects {
  std::vector<FoundObject> objects;
  bool still_thinking = false;  // A <think> was never closed.
};

// The outermost objects in a reply, in order, without those in the model's thinking. Takes linear time.
FoundObjects find_objects(std::string_view reply);

}  // namespace repjudge
