#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grade/example.h"

// The little that probes know of language without a model. All text is valid UTF-8.
namespace repjudge {

// Without the spaces and invisible characters at its ends.
std::string_view trimmed(std::string_view text);
// In lower case. Each character of a script that is written without spaces is a word.
std::vector<std::string> words_of(std::string_view text);
// Where each sentence or line starts, in bytes. The first starts at 0.
std::vector<size_t> sentence_starts(std::string_view text);
// With a space for each run of spaces and invisible characters, so that it cannot steer a terminal.
std::string on_one_line(std::string_view text);
size_t character_count(std::string_view text);
// In a terminal's columns.
size_t display_width(std::string_view text);
bool has_ideographs(std::string_view text);
// Whether a third of the words of the question, or of the response, are ideographs.
bool is_written_in_ideographs(const Example& example);

// What a hidden state says poorly and a count says well. Probe files depend on this order and these definitions.
struct TextMeasures {
  static constexpr size_t count = 4;

  float log_length;         // ln(1 + words in the response)
  float repetition;         // The share of its runs of three words that came earlier in it.
  float echo;               // The share of those runs that are in the question.
  float reference_overlap;  // The share of the reference's words that are in the response; 0 if none is read.
};

TextMeasures measure_text(const Example& example, bool with_reference);

}  // namespace repjudge
