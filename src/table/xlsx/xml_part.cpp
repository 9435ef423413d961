#include "table/xlsx/xml_part.h"

#include <archive.h>
#include <archive_entry.h>
#include <expat.h>
#include <strings.h>

#include <algorithm>

#include "base/fail.h"
#include "table/limits.h"
#include "table/text.h"

namespace repjudge {
namespace {

constexpr int block_bytes = 1 << 16;
constexpr uint64_t longest_tag = 4 << 20;  // Expat scans an unfinished tag again with each block.

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

const char* error_of(archive* zip) {
  return archive_error_string(zip) ? archive_error_string(zip) : "not a whole zip file";
}

std::unique_ptr<archive, int (*)(archive*)> open_zip(const Package& package) {
  std::unique_ptr<archive, int (*)(archive*)> zip(archive_read_new(), archive_read_free);
  if (!zip) throw std::bad_alloc();
  archive_read_support_format_zip_seekable(zip.get());
  if (archive_read_open_filename(zip.get(), package.path.c_str(), block_bytes) != ARCHIVE_OK) {
    package.fail_as_damaged("not a whole zip file");
  }
  return zip;
}

// Null at the end.
archive_entry* next_entry(const Package& package, archive* zip) {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(zip, &entry);
  if (status < ARCHIVE_WARN) package.fail_as_damaged(error_of(zip));
  return status == ARCHIVE_EOF ? nullptr : entry;
}

}  // namespace

void Package::check_unpacked_size() const {
  const auto zip = open_zip(*this);
  for (uint64_t unpacked = 0; archive_entry* entry = next_entry(*this, zip.get());) {
    unpacked += std::min<uint64_t>(archive_entry_size(entry), INT64_MAX);
    if (limits::unpacks_too_far(size, unpacked)) fail_for_unpacking(name);
  }
}

void Package::fail_as_damaged(std::string_view cause) const {
  fail(ErrorKind::input, "cannot read {} as a workbook ({}). Is it damaged or cut off? Save it again as .xlsx.", name,
       with_bad_bytes_spelled(without_outer_blanks(cause).substr(0, 200)));
}

std::string_view XmlHandler::Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair; pair += 2) {
    if (local_name(pair[0]) == name) return pair[1];
  }
  return {};
}

// An exception must not pass through the parser, which is C.
template <class Event>
void XmlPart::deliver(void* part, Event event) {
  XmlPart& self = *static_cast<XmlPart*>(part);
  if (self.failure_) return;
  self.last_event_ = self.unpacked_;
  try {
    event(self);
  } catch (...) {
    self.failure_ = std::current_exception();
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(const Package& package, std::string part, XmlHandler& handler)
    : package_(package),
      part_(std::move(part)),
      handler_(handler),
      zip_(open_zip(package)),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  for (;;) {
    archive_entry* entry = next_entry(package, zip_.get());
    if (!entry) package.fail_as_damaged("it has no " + part_);
    stated_size_ = archive_entry_size(entry);
    if (const char* name = archive_entry_pathname(entry); name && strcasecmp(name, part_.c_str()) == 0) break;
  }

  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* part, const char* name, const char** attributes) {
    deliver(part, [&](XmlPart& self) {
      if (++self.depth_ > limits::nesting) {
        self.package_.fail_as_damaged(fmt::format("it is nested deeper than the limit of {} levels", limits::nesting));
      }
      self.handler_.open(local_name(name), XmlHandler::Attributes(attributes));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* part, const char* name) {
    deliver(part, [&](XmlPart& self) {
      --self.depth_;
      self.handler_.close(local_name(name));
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* part, const char* text, int size) {
    deliver(part, [&](XmlPart& self) { self.handler_.text({text, static_cast<size_t>(size)}); });
  });
  // Entities are declared there, and can expand without bound. No workbook has one.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* part, const char*, const char*, const char*, int) {
    deliver(part, [](XmlPart& self) { self.package_.fail_as_damaged(self.part_ + " has a DOCTYPE"); });
  });
}

bool XmlPart::advance() {
  if (ended_) return false;
  void* block = XML_GetBuffer(parser_.get(), block_bytes);
  if (!block) throw std::bad_alloc();
  const auto size = archive_read_data(zip_.get(), block, block_bytes);
  if (size < 0) package_.fail_as_damaged(error_of(zip_.get()));
  unpacked_ += size;
  if (unpacked_ > stated_size_) package_.fail_as_damaged(part_ + " is longer than it says");
  if (unpacked_ - last_event_ > longest_tag) package_.fail_as_damaged(part_ + " has a tag that never ends");
  ended_ = size == 0;
  if (XML_ParseBuffer(parser_.get(), size, ended_) == XML_STATUS_OK) return true;
  if (failure_) std::rethrow_exception(failure_);
  package_.fail_as_damaged(part_ + ": " + XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

}  // namespace repjudge
