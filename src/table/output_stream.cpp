#include "table/output_stream.h"

namespace repjudge {

OutputStream::OutputStream(const Destination& destination) : observer_(destination.observer) {
  if (destination.options.path.empty()) return;
  file_.emplace(destination.options.path);
  packer_ = make_packer(format_named(destination.options.path).packing);
}

void OutputStream::flush() {
  if (!file_ && !text_.empty()) send(false);
}

void OutputStream::finish() {
  send(true);
  if (file_) file_->commit();
}

void OutputStream::send(bool last) {
  if (!file_) {
    observer_.print(text_);
  } else if (!packer_) {
    file_->file().write(text_);
  } else {
    char block[1 << 15];
    std::string_view rest = text_;
    for (bool ended = false; !rest.empty() || (last && !ended);) {
      std::span<char> room = block;
      ended = packer_->convert(rest, room, last);
      file_->file().write({block, room.data()});
    }
  }
  text_.clear();
}

}  // namespace repjudge
