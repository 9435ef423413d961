#pragma once

#include <memory>
#include <optional>
#include <string>

#include "table/destination.h"
#include "table/row_source.h"
#include "table/text_stream.h"

namespace repjudge {

// JSON Lines, an array of objects, or objects one after another, whichever the text holds. With `may_be_document`, also
// one object that holds the whole table.
std::unique_ptr<RowSource> read_json(std::unique_ptr<TextStream> text, bool may_be_document);

// The rows of a table that is one object, as JSON objects: {"data": [...]}, and what pandas' to_json() writes. Empty if
// the object is itself a row.
std::optional<std::vector<std::string>> rows_of_document(std::string_view object);

std::unique_ptr<TableWriter> write_json(const Destination& destination, bool as_array);

}  // namespace repjudge
