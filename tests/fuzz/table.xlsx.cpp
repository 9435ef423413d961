// Seeds: tests/fuzz/seeds/workbook.txt
#include <archive.h>
#include <archive_entry.h>

#include "table_round_trip.h"

namespace {

constexpr std::string_view relations = R"(<Relationships><Relationship Id="1" Type="worksheet" Target="sheet"/>)"
                                       R"(<Relationship Id="2" Type="sharedStrings" Target="/xl/strings"/>)"
                                       R"(<Relationship Id="3" Type="styles" Target="styles"/></Relationships>)";

// Checksums would stop a changed zip file before its XML. So each line of the input is a part, and is zipped here.
void zip_lines(std::string_view input, int descriptor) {
  archive* zip = archive_write_new();
  archive_write_set_format_zip(zip);
  archive_write_set_options(zip, "zip:compression=store");
  archive_write_open_fd(zip, descriptor);
  const auto add = [&](const char* name, std::string_view xml) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_write_header(zip, entry);
    archive_write_data(zip, xml.data(), xml.size());
    archive_entry_free(entry);
  };
  add("_rels/.rels", R"(<Relationship Id="1" Type="officeDocument" Target="xl/book"/>)");
  add("xl/_rels/book.rels", relations);
  for (const char* name : {"xl/book", "xl/strings", "xl/styles", "xl/sheet"}) {
    const size_t end = std::min(input.find('\n'), input.size());
    add(name, input.substr(0, end));
    input.remove_prefix(std::min(end + 1, input.size()));
  }
  archive_write_free(zip);
}

}  // namespace

void repjudge::fuzz(std::string_view input) {
  MemoryFile memory;
  if (input.starts_with("PK")) {
    memory.file().write(input);
  } else {
    zip_lines(input, memory.file().descriptor());
  }
  expect_valid_rows(memory.path());
}
