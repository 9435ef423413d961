#pragma once

#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "table/json/json_text.h"
#include "table/table_writer.h"
#include "table/text.h"

namespace repjudge {

// A file in memory, which a reader can open by name.
class MemoryFile {
 public:
  MemoryFile() : file_(memfd_create("input", 0), "input") {}

  File& file() { return file_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.descriptor()); }

 private:
  File file_;
};

// Whatever is read must come out as one valid JSON object a row.
inline void expect_valid_rows(const std::string& path) {
  struct Output : Observer {
    void print(std::string_view piece) override { text += piece; }
    std::string text;
  } output;
  const auto table = open_table({.paths = {path}});
  const auto writer = create_table({}, *table, {{"added", ColumnType::number}}, output);
  size_t rows = 0;
  while (const auto batch = table->next(3)) {
    for (size_t row = 0; row < batch->size(); ++row, ++rows) {
      const Cell cell = table->columns().empty() ? Cell() : batch->cell(row, table->columns().back());
      expect(is_valid_utf8(cell.text));
      writer->write(*batch, row, Values{number_in(cell).value_or(0)});
    }
  }
  writer->finish();
  expect(is_valid_utf8(output.text) && count_line_ends(output.text) == rows);
  std::vector<JsonMember> members;
  for (std::string_view rest = output.text; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
    expect(split_json(rest.substr(0, rest.find('\n')), members).empty());
  }
}

}  // namespace repjudge
