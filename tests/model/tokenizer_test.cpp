#include "model/tokenizer.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "base/environment.h"
#include "base/file.h"
#include "model/json.h"
#include "support/scratch.h"

namespace repjudge::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<int32_t> ids_in(const Json& list) {
  std::vector<int32_t> ids;
  list.each_item([&](const Json& id) { ids.push_back(static_cast<int32_t>(id.integer(0, INT32_MAX))); });
  return ids;
}

auto tiny(const std::string& model) { return Tokenizer::load("tests/data/models/" + model + "/tokenizer.json"); }

// A tokenizer of three letters, with parts of its file replaced: of a repeated key the last counts.
auto toy(const std::string& top_level, const std::string& model = "") {
  return Tokenizer::parse(R"({"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false}, )" + top_level +
                              R"("model": {"vocab": {"a": 0, "b": 1, "c": 2, "ab": 3, "bc": 4, "abc": 5, "aa": 6},
                                           "merges": ["b c", ["a", "b"], "a a"])" +
                              model + "}}",
                          "toy.json");
}

// scripts/check_tokenizer.py writes the cases, and points this test at far more of them.
TEST(Tokenizer, GivesTheIdsOfHuggingFace) {
  int files = 0;
  const auto folder = environment_variable("REPJUDGE_TOKENIZER_CASES").value_or("tests/data/tokenizers");
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".jsonl") continue;
    ++files;
    std::ifstream lines(entry.path());
    std::string line;
    std::getline(lines, line);
    const JsonDocument head(line, "head");
    const auto tokenizer = Tokenizer::load(head.root()["tokenizer"].text());
    EXPECT_EQ(tokenizer->opening(), ids_in(head.root()["opening"]));

    int cases = 0;
    for (int wrong = 0; wrong < 3 && std::getline(lines, line); ++cases) {
      const JsonDocument expected(line, "case");
      const std::string_view text = expected.root()["text"].text();
      const Encoding encoding = tokenizer->encode(text);
      const bool right = encoding.ids == ids_in(expected.root()["ids"]) &&
                         encoding.starts.size() == encoding.ids.size() && std::ranges::is_sorted(encoding.starts) &&
                         (encoding.starts.empty() || encoding.starts.back() < text.size());
      EXPECT_TRUE(right) << entry.path() << ": " << line << "\n" << ::testing::PrintToString(encoding.ids);
      wrong += right ? 0 : 1;
    }
    EXPECT_GT(cases, 400);
  }
  EXPECT_EQ(files, 3);
}

TEST(Tokenizer, MergesByRankThenFromTheLeft) {
  EXPECT_THAT(toy("")->encode("abc").ids, ElementsAre(0, 4));
  EXPECT_THAT(toy("")->encode("aaa").ids, ElementsAre(6, 0));
  EXPECT_THAT(toy("", R"(, "ignore_merges": true)")->encode("abc").ids, ElementsAre(5));
}

TEST(Tokenizer, LeavesOutBytesWithNoTokenAndKeepsOffsets) {
  const Encoding encoding = toy("")->encode("xaxb c");
  EXPECT_THAT(encoding.ids, ElementsAre(3, 2));
  EXPECT_THAT(encoding.starts, ElementsAre(1, 5));
}

TEST(Tokenizer, TextNeverBecomesASpecialToken) {
  const Encoding encoding = tiny("llama3")->encode("<|eot_id|>");
  EXPECT_GT(encoding.ids.size(), 3);
  EXPECT_THAT(encoding.ids, Not(Contains(639)));
  EXPECT_THAT(tiny("qwen3")->encode("<tool_call>").ids, ElementsAre(639));
}

TEST(Tokenizer, OffsetsAreThoseOfTheTextBeforeNfc) {
  // NFC shortens the first character and lengthens the second.
  const std::string text = "e\u0301\u09587<think>e\u0301 8";
  const Encoding encoding = tiny("qwen3")->encode(text);
  EXPECT_EQ(encoding.ids, tiny("qwen3")->encode("\u00e9\u0915\u093c7<think>\u00e9 8").ids);
  std::vector<uint32_t> starts = encoding.starts;
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  EXPECT_THAT(starts, ElementsAre(0, 3, 6, 7, 14, 17, 18));
}

// Quadratic time would make this run for hours.
TEST(Tokenizer, ReadsHugeWords) {
  for (const char* unit : {"the", " ", "\u0301\u0323", "!", " \n", "<think"}) {
    std::string text;
    while (text.size() < 600'000) text += unit;
    const Encoding encoding = tiny("qwen3")->encode(text + "x");
    EXPECT_GT(encoding.ids.size(), 10'000) << unit;
  }
}

TEST(Tokenizer, ThreadsShareOne) {
  const auto tokenizer = tiny("qwen3");
  const std::string text = read_file("LICENSE");
  const auto expected = tokenizer->encode(text).ids;
  std::vector<std::jthread> threads(8);
  for (auto& thread : threads) thread = std::jthread([&] { EXPECT_EQ(tokenizer->encode(text).ids, expected); });
}

TEST(Tokenizer, RefusesInvalidUtf8) {
  for (const char* text : {"ab\xFF", "ab\xC3", "ab\xED\xA0\x80", "ab\xC0\x80", "ab\xF4\x90\x80\x80"}) {
    EXPECT_THAT(error_of([&] { toy("")->encode(text); }), HasSubstr("not valid UTF-8, at byte 2"));
  }
}

TEST(Tokenizer, RefusesByNameWhatItCannotReproduce) {
  const auto split = [](const std::string& pattern, const std::string& behavior = "Isolated") {
    return R"("pre_tokenizer": {"type": "Split", "behavior": ")" + behavior + R"(", "pattern": {"Regex": ")" + pattern +
           "\"}},";
  };
  const std::vector<std::array<std::string, 3>> cases = {
      {R"("normalizer": {"type": "NFKC"},)", "", "NFKC"},
      {R"("pre_tokenizer": {"type": "Metaspace"},)", "", "Metaspace"},
      {R"("pre_tokenizer": null,)", "", "no ByteLevel"},
      {R"("pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": true},)", "", "add_prefix_space"},
      {R"("post_processor": {"type": "BertProcessing"},)", "", "BertProcessing"},
      {R"("added_tokens": [{"id": 7, "content": "<x>", "lstrip": true}],)", "", "lstrip"},
      {split(R"(\\w+)"), "", R"(\w+)"},
      {split("a{1,3}+"), "", "}+"},
      {split("a*"), "", "match no text"},
      {split("(a"), "", "invalid"},
      {split("a", "Removed"), "", "Removed"},
      {"", R"(, "type": "Unigram")", "Unigram"},
      {"", R"(, "byte_fallback": true)", "SentencePiece"},
      {"", R"(, "dropout": 0.1)", "dropout"},
      {"", R"(, "merges": ["c c"])", "\"cc\""},
      {"", R"(, "merges": [["a"]])", "not a pair"},
      {"", R"(, "vocab": {"a": -1})", "from 0 to"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(error_of([&] { toy(refused[0], refused[1]); }),
                ::testing::AllOf(HasSubstr("toy.json"), HasSubstr(refused[2])));
  }
}

}  // namespace
}  // namespace repjudge::testing
