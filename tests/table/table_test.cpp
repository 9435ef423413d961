#include <gmock/gmock.h>

#include "base/file.h"
#include "support/scratch.h"
#include "table/table_writer.h"

namespace repjudge {
namespace {

using testing::error_of;
using ::testing::HasSubstr;
using ::testing::Not;
using testing::Scratch;

struct Screen : Observer {
  void print(std::string_view text) override { shown += text; }
  std::optional<int> terminal_width() override { return width; }

  std::optional<int> width;
  std::string shown;
};

class Tables : public ::testing::Test {
 protected:
  std::unique_ptr<TableReader> open(const std::string& name, const std::string& content) {
    return open_table({.paths = {scratch.write(name, content)}});
  }

  std::vector<std::string> copy(TableReader& table, const OutputOptions& output, const std::vector<Column>& added,
                                const Values& values) {
    const auto writer = create_table(output, table, added, screen);
    while (const auto batch = table.next(2)) {
      for (size_t row = 0; row < batch->size(); ++row) writer->write(*batch, row, values);
    }
    return writer->finish();
  }

  Scratch scratch;
  Screen screen;
};

TEST(NumberIn, ReadsNumbersAsPeopleTypeThem) {
  const std::pair<const char*, std::optional<double>> cases[] = {{" 4 ", 4},
                                                                 {"+4.", 4},
                                                                 {"４．５", 4.5},
                                                                 {"−1", -1},
                                                                 {"1E3", 1000},
                                                                 {"4,5", 4.5},
                                                                 {"0,125", .125},
                                                                 {"1,234.5", 1234.5},
                                                                 {"1.234,5", 1234.5},
                                                                 {"1,234,567", 1234567},
                                                                 {"TRUE", 1},
                                                                 {"Fail", 0},
                                                                 {"是", 1},
                                                                 {"1,234", {}},
                                                                 {"1,2,3", {}},
                                                                 {"nan", {}},
                                                                 {"inf", {}},
                                                                 {"1e999", {}},
                                                                 {"4/5", {}},
                                                                 {"#N/A", {}},
                                                                 {"about 4", {}},
                                                                 {"0x10", {}},
                                                                 {"", {}},
                                                                 {"4²", {}}};
  for (const auto& [text, number] : cases) EXPECT_EQ(number_in({Cell::Kind::text, text}), number) << text;
  EXPECT_EQ(number_in({.kind = Cell::Kind::text, .text = "1,234", .decimal_comma = true}), 1.234);
}

TEST_F(Tables, AddedColumnsOfEveryTypeFollowTheInput) {
  const std::vector<Column> added = {{"b", ColumnType::boolean},   {"i", ColumnType::integer},
                                     {"x", ColumnType::number},    {"t", ColumnType::text},
                                     {"l", ColumnType::text_list}, {"nan", ColumnType::number}};
  const Values values = {true, int64_t{4}, 4.0, "a\"\xFF", std::vector<std::string>{"p", "q"}, NAN};
  copy(*open("in.jsonl", "{\"k\":1.10 }\n{ }\n"), {.prefix = "_"}, added, values);
  const std::string cells = R"("_b": true, "_i": 4, "_x": 4.0, "_t": "a\"\\xFF", "_l": ["p", "q"], "_nan": null})";
  EXPECT_EQ(screen.shown, "{\"k\":1.10 , " + cells + "\n{ " + cells + "\n");

  copy(*open("in.csv", "k\n007\n"), {scratch.folder() / "out.csv"}, added, values);
  EXPECT_EQ(read_file(scratch.folder() / "out.csv"),
            "k,b,i,x,t,l,nan\n"
            R"(007,true,4,4.0,"a""\xFF","[""p"", ""q""]",)"
            "\n");
}

TEST_F(Tables, AnInputColumnIsNeverOverwritten) {
  std::string rows;
  for (int row = 0; row < 5000; ++row) rows += "{\"a\": 1}\n";
  const auto table = open("in.jsonl", rows + R"({"total_score": 1})");
  const std::vector<Column> added = {{"total_score", ColumnType::number}};
  EXPECT_THAT(error_of([&] { create_table({}, *table, added, screen); }), HasSubstr("--prefix"));
  EXPECT_EQ(error_of([&] { create_table({.prefix = "new_"}, *table, added, screen); }), "no error");
}

TEST_F(Tables, AReplacingColumnKeepsItsPlace) {
  setenv("REPJUDGE_PLUGINS", std::filesystem::canonical("/proc/self/exe").parent_path().parent_path().c_str(), 0);
  const std::vector<Column> added = {{"new", ColumnType::boolean, true}, {"a", ColumnType::text, true}};
  const Values values = {true, "x"};
  copy(*open("in.jsonl", R"({"a":[1], "b":1.10})"), {}, added, values);
  copy(*open("in.csv", "a,b\n1,2"), {}, added, values);
  for (const char* name : {"out.csv", "out.xlsx", "out.parquet"}) {
    const std::string path = scratch.folder() / name, again = scratch.folder() / (std::string("again-") + name);
    copy(*open("in.csv", "a,b\n1,2"), {path}, added, {false, "y"});
    copy(*open_table({.paths = {path}}), {again}, added, values);
    copy(*open_table({.paths = {again}}), {}, {}, {});
  }
  const std::string row = R"({"a": "x", "b": 2, "new": true})"
                          "\n";
  EXPECT_EQ(screen.shown, R"({"a":"x", "b":1.10, "new": true})"
                          "\n" +
                              row + row + row + row);
}

TEST_F(Tables, ACellTooLongForXlsxIsRefusedBeforeAnyWork) {
  const auto table = open("in.csv", "a\nshort\n" + std::string(32768, 'x'));
  const auto create = [&] { create_table({scratch.folder() / "out.xlsx"}, *table, {{"b", ColumnType::text}}, screen); };
  EXPECT_THAT(error_of(create), HasSubstr("in.csv, line 3: a has 32,768 characters"));
}

TEST_F(Tables, CellsOutliveLaterBatches) {
  const auto table = open("in.jsonl", R"({"a": "x\ny", "\u4e2d": [1]})"
                                      "\n"
                                      R"({"a": "\ud83d\ude42\ud83d"})");
  const auto first = table->next(1);
  const Cell cell = first->cell(0, "a");
  EXPECT_EQ(first->cell(0, "中").text, "[1]");
  EXPECT_EQ(table->next(1)->cell(0, "a").text, "🙂\uFFFD");
  EXPECT_EQ(cell.text, "x\ny");
}

TEST_F(Tables, EstimatesItsRows) {
  std::string rows = "a,b\n";
  for (int row = 0; row < 50'000; ++row) rows += "some,text\n";
  const auto table = open("in.csv", rows);
  EXPECT_NEAR(*table->expected_rows(), 50'000, 1000);
  table->next(20'000);
  EXPECT_NEAR(*table->expected_rows(), 50'000, 100);
}

TEST_F(Tables, ATerminalGetsAlignedHarmlessText) {
  screen.width = 40;
  const auto table = open("in.jsonl", R"({"response": "你好"})"
                                      "\n"
                                      R"({"response": "a\u001b[2J\u009b\u202eb\r\nc"})");
  copy(*table, {}, {{"total_score", ColumnType::number}}, {1.0 / 3});
  EXPECT_EQ(screen.shown,
            "response   total score\n"
            "─────────  ───────────\n"
            "你好              0.33\n"
            "a\uFFFD[2J\uFFFDb c         0.33\n");
}

TEST_F(Tables, ANarrowTerminalKeepsTheScoreAndSaysWhatIsHidden) {
  screen.width = 24;
  const auto remarks = copy(*open("in.csv", "source,response\nweb," + std::string(100, 'x')), {},
                            {{"total_score", ColumnType::number}}, {4.5});
  EXPECT_THAT(screen.shown, AllOf(HasSubstr("4.50"), HasSubstr("x…"), Not(HasSubstr("web"))));
  EXPECT_THAT(remarks, ::testing::ElementsAre(HasSubstr("1 more column")));
}

}  // namespace
}  // namespace repjudge
