#include "table/table_writer.h"

#include "base/fail.h"
#include "table/arrow/parquet.h"
#include "table/csv/csv.h"
#include "table/destination.h"
#include "table/format.h"
#include "table/json/json.h"
#include "table/row_receiver.h"
#include "table/terminal_table.h"
#include "table/xlsx/xlsx.h"

namespace repjudge {
namespace {

Format output_format(const std::string& path, const TableReader& input) {
  refuse_if_input(path, input);
  const auto [format, packing] = format_named(path);
  if (!format) {
    fail(ErrorKind::usage, "cannot tell the format of {} from its name. End it with {}.", path, known_extensions);
  }
  if (packing != Packing::none && (format == Format::xlsx || format == Format::parquet)) {
    fail(ErrorKind::usage, "{}: XLSX and Parquet are packed already. Leave the last extension off.", path);
  }
  return *format;
}

}  // namespace

void refuse_if_input(const std::string& path, const TableReader& input) {
  for (const auto& file : input.origin().files) {
    if (std::error_code ignored; std::filesystem::equivalent(file, path, ignored)) {
      fail(ErrorKind::usage, "{} is an input, and inputs are never changed. Name another output file.", path);
    }
  }
}

std::unique_ptr<TableWriter> create_table(const OutputOptions& options, TableReader& input,
                                          const std::vector<Column>& added, Observer& observer) {
  Destination destination{options, input, added, observer};
  if (options.path == "-") destination.options.path.clear();
  const std::string& path = destination.options.path;
  const Format format = path.empty() ? Format::json_lines : output_format(path, input);
  for (Column& column : destination.added) column.name.insert(0, options.prefix);
  if (!added.empty()) {
    for (const std::string& column : input.columns_within(Reach::files)) destination.refuse_if_added(column);
  }

  if (auto* receiver = dynamic_cast<RowReceiver*>(&observer); receiver && path.empty()) {
    return receiver->receive(destination);
  }
  if (const auto width = observer.terminal_width(); width && options.path.empty()) {
    return write_terminal_table(destination, *width);
  }
  switch (format) {
    case Format::csv:
      return write_csv(destination, ',');
    case Format::tsv:
      return write_csv(destination, '\t');
    case Format::xlsx:
      return write_xlsx(destination);
    case Format::parquet:
      return write_parquet(destination);
    default:
      return write_json(destination, format == Format::json);
  }
}

}  // namespace repjudge
