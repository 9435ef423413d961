#include "table/xlsx/zip_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/fail.h"

namespace repjudge {

ZipWriter::ZipWriter(const std::string& path) : file_(path), zip_(archive_write_new(), archive_write_free) {
  if (!zip_) throw std::bad_alloc();
  const auto write_block = [](archive*, void* writer, const void* bytes, size_t size) -> la_ssize_t {
    auto& self = *static_cast<ZipWriter*>(writer);
    try {
      if (!self.failure_) self.file_.file().write({static_cast<const char*>(bytes), size});
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return size;  // check() reports the failure, and the library can still tidy up.
  };
  archive_write_set_format_zip(zip_.get());
  archive_write_set_bytes_in_last_block(zip_.get(), 1);
  // Not every spreadsheet reads Zip64, which is otherwise used for parts of unknown size.
  check(archive_write_set_options(zip_.get(), "zip:!zip64,zip:compression-level=3") == ARCHIVE_OK);
  check(archive_write_open(zip_.get(), this, nullptr, write_block, nullptr) == ARCHIVE_OK);
}

void ZipWriter::start_part(const char* name) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
  archive_entry_set_pathname(entry.get(), name);
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  check(archive_write_header(zip_.get(), entry.get()) == ARCHIVE_OK);
}

void ZipWriter::write(std::string_view bytes) {
  unpacked_ += bytes.size();
  if (unpacked_ >= UINT32_MAX) {
    fail(ErrorKind::input, "{} would unpack to over 4 GiB. Write .csv or .parquet instead.",
         file_.file().path().string());
  }
  check(archive_write_data(zip_.get(), bytes.data(), bytes.size()) == static_cast<la_ssize_t>(bytes.size()));
}

void ZipWriter::finish() {
  check(archive_write_close(zip_.get()) == ARCHIVE_OK);
  file_.commit();
}

void ZipWriter::check(bool succeeded) const {
  if (failure_) std::rethrow_exception(failure_);
  if (succeeded) return;
  const char* cause = archive_error_string(zip_.get());
  fail(ErrorKind::system, "cannot write a workbook: {}.", cause ? cause : "the zip library failed");
}

}  // namespace repjudge
