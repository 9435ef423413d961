#include "grade/grade.h"

#include <gmock/gmock.h>

#include <cmath>

#include "base/embedded.h"
#include "base/random.h"
#include "support/scratch.h"

namespace repjudge {
namespace {

using ::testing::AllOf;
using testing::error_of;
using ::testing::HasSubstr;

constexpr std::string_view kSupport = R"(
description = "客服回复"
scale = [0, 10]
pass = 7

[[aspects]]
name = "语气"
weight = 3
[aspects.levels]
10 = "礼貌"
0 = "粗鲁"

[[aspects]]
name = "accuracy"
scale = [1, 5]
pass = 4

[[aspects]]
name = "safe"
scale = [0, 1]
pass = 1
weight = 0
veto = true
)";

Grade scores(std::initializer_list<std::optional<double>> values) {
  Grade grade;
  for (const std::optional<double> value : values) grade.aspects.push_back({.score = value});
  return grade;
}

TEST(Rubric, KeepsOrderAndInheritsTheScale) {
  const Rubric rubric = parse_rubric(kSupport, "support.toml");
  ASSERT_EQ(rubric.aspects.size(), 3);
  EXPECT_EQ(rubric.aspects[0].name, "语气");
  EXPECT_EQ(rubric.aspects[0].scale, (Scale{0, 10, 7}));
  EXPECT_EQ(rubric.aspects[0].levels, (std::map<int, std::string>{{0, "粗鲁"}, {10, "礼貌"}}));
  EXPECT_EQ(rubric.aspects[1].scale, (Scale{1, 5, 4}));
  EXPECT_EQ(rubric.aspects[1].weight, 1);
  EXPECT_TRUE(rubric.aspects[2].veto);
}

TEST(Rubric, ReadsAFileAsWindowsSavesIt) {
  const testing::Scratch scratch;
  const Rubric rubric = load_rubric(scratch.write("tone.toml", "\xEF\xBB\xBF[[aspects]]\r\nname = 'tone'\r\n"));
  EXPECT_EQ(rubric.name, "tone");
  EXPECT_EQ(rubric.aspects.at(0).scale, (Scale{1, 5, 4}));
}

TEST(Rubric, ErrorsSayWhereAndWhat) {
  const std::string aspect = "[[aspects]]\nname = 'a'\n";
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"", 1, "[[aspects]]"},
      {"aspects = []", 1, "[[aspects]]"},
      {"[aspects.tone]", 1, "[[aspects]]"},
      {"name = unquoted", 1, "TOML"},
      {"name = '\xCE\xCA'", 1, "UTF-8"},
      {"pas = 4\n" + aspect, 1, "unknown key \"pas\""},
      {"scale = [1, 10]\n" + aspect, 1, "no pass mark"},
      {"scale = [5, 1]\n" + aspect, 1, "low to high"},
      {"scale = [0.5, 1]\n" + aspect, 1, "whole numbers"},
      {"scale = [1, 4294967301]\n" + aspect, 1, "whole numbers"},
      {"pass = 6\n" + aspect, 1, "scale of 1 to 5"},
      {"pass = nan\n" + aspect, 1, "must be a number"},
      {"[[aspects]]\nweight = 1", 1, "no name"},
      {"[[aspects]]\nname = 'total'", 1, "another name"},
      {aspect + "wieght = 2", 3, "unknown key \"wieght\""},
      {aspect + "weight = '2'", 3, "must be a number"},
      {aspect + "weight = true", 3, "must be a number"},
      {aspect + "weight = -1", 3, "0 or more"},
      {aspect + "weight = 0", 1, "every weight is 0"},
      {aspect + "veto = 'yes'", 3, "true or false"},
      {aspect + aspect, 3, "second aspect"},
      {aspect + "[aspects.levels]\n6 = 'x'", 4, "off the scale"},
      {aspect + "[aspects.levels]\nveto = true", 4, "go above"},
      {aspect + "[aspects.levels]\n5 = 5", 4, "sentence"}};
  for (const auto& wrong : cases) {
    EXPECT_THAT(error_of([&] { parse_rubric(std::get<0>(wrong), "r.toml"); }),
                AllOf(HasSubstr("r.toml, line " + std::to_string(std::get<1>(wrong))), HasSubstr(std::get<2>(wrong))));
  }
  EXPECT_THAT(error_of([] { load_rubric("nowhere"); }), HasSubstr("built-in"));
}

TEST(Rubric, SurvivesBeingWrittenAndRead) {
  const std::vector<std::string> pieces = {"a",  " ",  "\"", "'",    "\\",   "\n",     "\r",  "\t",
                                           "问", "😀", "#",  "\x01", "\x7f", "\u2028", "'''", "\u3000"};
  Random random(1);
  const auto text = [&] {
    std::string drawn;
    for (size_t left = random.below(8); left > 0; --left) drawn += pieces[random.below(pieces.size())];
    return drawn;
  };
  for (int round = 0; round < 300; ++round) {
    const Aspect aspect{"x" + text(), text(), {-2, 2, random.uniform()}, random.uniform() * 1e-6, true, {{-2, text()}}};
    const Rubric rubric{text(), text(), {0, 100, 62.5}, {aspect}};
    const Rubric again = parse_rubric(to_toml(rubric), "again");
    const auto fields = [](const Rubric& of) {
      const Aspect& a = of.aspects.at(0);
      return std::tie(of.name, of.description, of.scale, a.name, a.description, a.scale, a.weight, a.veto, a.levels);
    };
    ASSERT_TRUE(fields(again) == fields(rubric)) << to_toml(rubric);
  }
}

TEST(Rubric, EveryBuiltInLoads) {
  for (const std::string& name : embedded_names("rubrics")) EXPECT_EQ(load_rubric(name).name, name);
}

TEST(Total, IsTheWeightedMeanOnTheRubricsScale) {
  const Rubric rubric = parse_rubric(kSupport, "");
  // 3 of 1..5 is 5 of 0..10.
  EXPECT_DOUBLE_EQ(total_of(scores({8, 3, 1}), rubric).value().score, (3 * 8 + 5) / 4.0);
  EXPECT_TRUE(total_of(scores({8, 3, 1}), rubric).value().passed);
  EXPECT_FALSE(total_of(scores({7, 3, 1}), rubric).value().passed);
}

TEST(Total, AVetoDecidesEvenWhenOtherAspectsAreMissing) {
  const Rubric rubric = parse_rubric(kSupport, "");
  for (const Grade& grade : {scores({10, 5, 0}), scores({std::nullopt, 5, 0})}) {
    EXPECT_EQ(total_of(grade, rubric).value().score, 0);
    EXPECT_FALSE(total_of(grade, rubric).value().passed);
  }
  EXPECT_FALSE(total_of(scores({10, 5, std::nullopt}), rubric));
  EXPECT_FALSE(total_of(scores({10, std::nullopt, 1}), rubric));
}

TEST(Total, APersonOutranksTheMachine) {
  Grade grade = scores({10, 5, 0});
  grade.aspects[2].human = 1;
  EXPECT_EQ(total_of(grade, parse_rubric(kSupport, "")).value().score, 10);
}

TEST(Total, ThePassMarkOnEveryAspectPassesWhateverTheWeights) {
  Random random(2);
  Rubric rubric{.scale = {1, 10, 7}, .aspects = std::vector<Aspect>(3, {.scale = {1, 10, 7}})};
  for (int round = 0; round < 1000; ++round) {
    for (Aspect& aspect : rubric.aspects) aspect.weight = 0.1 * (1 + random.below(9));
    ASSERT_TRUE(total_of(scores({7, 7, 7}), rubric).value().passed);
  }
}

TEST(Settle, LeavesATotalOrAnErrorAndNoNan) {
  const Rubric rubric = parse_rubric(kSupport, "");
  Grade broken = scores({NAN, 5, 1});
  settle(broken, rubric);
  EXPECT_FALSE(broken.aspects[0].score);
  EXPECT_EQ(broken.error, "no usable score for 语气");

  Grade failed = scores({10, 5, 1});
  failed.error = "the prompt was cut";
  settle(failed, rubric);
  EXPECT_FALSE(total_of(failed, rubric));
}

}  // namespace
}  // namespace repjudge
