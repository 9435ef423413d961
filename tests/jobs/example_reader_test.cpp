#include "jobs/example_reader.h"

#include <gmock/gmock.h>

#include "support/scratch.h"

namespace repjudge {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// The examples of the last row.
std::vector<Example> read(const std::string& rows, const ColumnOptions& options = {},
                          RowShape shape = RowShape::response) {
  const testing::Scratch scratch;
  const auto table = open_table({.paths = {scratch.write("rows", rows)}});
  const ExampleReader reader(*table, options, shape);
  const auto batch = table->next(10'000);
  return reader.read(*batch, batch->size() - 1);
}

std::string refusal(const std::string& rows, const ColumnOptions& options = {}, RowShape shape = RowShape::response) {
  return testing::error_of([&] { read(rows, options, shape); });
}

Example with_response(const std::string& json, const ColumnOptions& options = {}) {
  return read(R"({"question": "q", "response": )" + json + "}", options).at(0);
}

TEST(ExampleReader, FindsTheUsualNamesHoweverTheyAreTyped) {
  const Example example = read("ＩＤ;Prompt ;Actual Output;参考答案;Model\n007;q;a;r;m").at(0);
  EXPECT_EQ(std::tie(example.id, example.question, example.response, *example.reference, example.author),
            std::tuple("007", "q", "a", "r", "m"));
}

TEST(ExampleReader, NamesTheCandidatesAndTheFlag) {
  EXPECT_THAT(refusal("id,客户问题,客服回复\n1,q,a"),
              HasSubstr("(found: id, 客户问题, 客服回复). Name it with --response."));
  EXPECT_THAT(refusal("question,answer,output\nq,a,b"), HasSubstr("answer, output. Name one with --response."));
  EXPECT_THAT(refusal("question,answer,answer\nq,a,b"), HasSubstr("answer, answer.1"));
  EXPECT_THAT(refusal("question,response\nq,a", {}, RowShape::pair), HasSubstr("--response FIRST,SECOND"));
  EXPECT_THAT(refusal(""), HasSubstr("holds no rows"));
  EXPECT_EQ(read("question,answer,output\nq,a,b", {.reference = "answer"})[0].response, "b");
}

TEST(ExampleReader, FindsAReferenceThatFirstAppearsLate) {
  std::string rows;
  for (int row = 0; row < 2000; ++row)
    rows += R"({"question": "q", "response": "a"})"
            "\n";
  EXPECT_EQ(read(rows + R"({"question": "q", "response": "a", "Target": ["x", "y"]})")[0].reference, "x\n\ny");
}

TEST(ExampleReader, TakesNumbersAsTextAndNullAsAProblem) {
  EXPECT_EQ(with_response("42").response, "42");
  EXPECT_EQ(with_response("true").response, "true");
  EXPECT_EQ(with_response(R"({"from": "Paris"})").response, R"({"from": "Paris"})");
  EXPECT_EQ(with_response(R"("")").problem, "");
  EXPECT_THAT(with_response("null").problem, HasSubstr("response is missing"));
  EXPECT_THAT(with_response("NaN").problem, HasSubstr("response is missing"));
  EXPECT_THAT(read("question,response\nq,a\nq,a,b")[0].problem, HasSubstr("line 3: 3 cells"));
}

TEST(ExampleReader, JoinsAlpacasInstructionAndInput) {
  EXPECT_EQ(read(R"({"instruction": "Add.", "input": "2, 2", "output": "4"})")[0].question, "Add.\n\n2, 2");
  EXPECT_EQ(read(R"({"instruction": "Count.", "input": "", "output": "1"})")[0].question, "Count.");
}

TEST(ExampleReader, LeavesThinkingOut) {
  EXPECT_EQ(with_response(R"("\n<think>hmm</think>\n\n4")").response, "4");
  EXPECT_EQ(with_response(R"("hmm\n</think>\n4")").response, "4");
  EXPECT_EQ(with_response(R"("Use <think> and </think>.")").response, "Use <think> and </think>.");
  EXPECT_THAT(with_response(R"("<think>hmm")").problem, HasSubstr("--keep-thinking"));
  EXPECT_EQ(with_response(R"("<think>hmm</think>4")", {.keep_thinking = true}).response, "<think>hmm</think>4");
}

const std::string chat =
    R"({"messages": [{"role": "system", "content": "Be brief."},)"
    R"({"role": "user", "content": [{"type": "text", "text": "Rain?"}, {"type": "image_url", "image_url": {}}]},)"
    R"({"role": "assistant", "tool_calls": [{"function": {"name": "sky", "arguments": "{}"}}]},)"
    R"({"role": "tool", "content": "wet"}, {"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Ta."}]})";

TEST(ExampleReader, AChatsLastAssistantTurnIsTheResponse) {
  const Example example = read(chat).at(0);
  EXPECT_EQ(example.question,
            "System: Be brief.\n\nUser: Rain?\n[image_url]\n\nAssistant: [Tool call] sky({})\n\nTool: wet");
  EXPECT_THAT(example.turn_starts, ElementsAre(0, 19, 44, 76));
  EXPECT_EQ(example.response, "Yes.");
  EXPECT_THAT(read(R"({"messages": [{"role": "user", "content": "Hi"}]})")[0].problem, HasSubstr("no assistant turn"));
  EXPECT_THAT(read(R"({"messages": "Hi"})")[0].problem, HasSubstr("not a JSON list of turns"));
}

TEST(ExampleReader, ReadsEveryAssistantTurnOnRequest) {
  const auto examples = read(chat, {.turns = "all"});
  ASSERT_EQ(examples.size(), 2);
  EXPECT_EQ(examples[0].response, "[Tool call] sky({})");
  EXPECT_EQ(examples[1].question, read(chat)[0].question);
}

TEST(ExampleReader, ReadsShareGptFromCsv) {
  const Example example = read(
                              "conversations\n"
                              R"("[{""from"":""human"",""value"":""q""},{""from"":""gpt"",""value"":""a""}]")")
                              .at(0);
  EXPECT_EQ(std::tie(example.question, example.response), std::tuple("q", "a"));
}

TEST(ExampleReader, AnUnansweredChatIsTheQuestion) {
  const std::string row = R"({"messages": [{"role": "user", "content": "q"}], "response": "a"})";
  EXPECT_EQ(read(row)[0].response, "a");
  EXPECT_EQ(read(row, {}, RowShape::question)[0].question, "q");
  const std::string answered = R"({"answer": "a", "messages": [{"role": "assistant", "content": "b"}]})";
  EXPECT_THAT(refusal(answered), HasSubstr("answer, messages"));
}

TEST(ExampleReader, ReadsPairs) {
  const Example plain = read("prompt,response_a,response_b,model_b\nq,a,b,m", {}, RowShape::response_or_pair).at(0);
  EXPECT_EQ(std::tie(plain.response, *plain.rival, plain.rival_author), std::tuple("a", "b", "m"));
  EXPECT_EQ(read("prompt,old,new\nq,a,b", {.response = "new,old"}, RowShape::pair)[0].rival, "a");

  const std::string start = R"([{"role": "user", "content": "q"}, {"role": "assistant", "content": )";
  const Example chats =
      read(R"({"chosen": )" + start + R"("a"}], "rejected": )" + start + R"("b"}]})", {}, RowShape::pair).at(0);
  EXPECT_EQ(std::tie(chats.question, chats.response, *chats.rival), std::tuple("q", "a", "b"));
}

}  // namespace
}  // namespace repjudge
