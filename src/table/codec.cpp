#include "table/codec.h"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <cstdint>
#include <new>

#include "base/fail.h"

namespace repjudge {
namespace {

class Gzip : public Codec {
 public:
  explicit Gzip(bool packs) : packs_(packs) {
    constexpr int gzip_window = MAX_WBITS + 16, level = 4, memory_level = 8;
    const int status = packs ? deflateInit2(&stream_, level, Z_DEFLATED, gzip_window, memory_level, Z_DEFAULT_STRATEGY)
                             : inflateInit2(&stream_, gzip_window);
    if (status != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { packs_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  bool convert(std::string_view& in, std::span<char>& out, bool last) override {
    if (ended_ && in.empty()) return true;
    if (ended_) inflateReset(&stream_);  // Files joined with cat.
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int status = packs_ ? deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    if (status < 0 && status != Z_BUF_ERROR) throw CodecError(stream_.msg ? stream_.msg : zError(status));
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    return ended_ = status == Z_STREAM_END;
  }

 private:
  z_stream stream_{};
  bool packs_, ended_ = false;
};

class Zstd : public Codec {
 public:
  explicit Zstd(bool packs)
      : packer_(packs ? ZSTD_createCCtx() : nullptr), unpacker_(packs ? nullptr : ZSTD_createDCtx()) {
    if (!packer_ && !unpacker_) throw std::bad_alloc();
    if (packs) ZSTD_CCtx_setParameter(packer_, ZSTD_c_checksumFlag, 1);
  }
  ~Zstd() override {
    ZSTD_freeCCtx(packer_);
    ZSTD_freeDCtx(unpacker_);
  }

  bool convert(std::string_view& in, std::span<char>& out, bool last) override {
    if (ended_ && in.empty()) return true;
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left = packer_ ? ZSTD_compressStream2(packer_, &to, &from, last ? ZSTD_e_end : ZSTD_e_continue)
                                : ZSTD_decompressStream(unpacker_, &to, &from);
    if (ZSTD_isError(left)) throw CodecError(ZSTD_getErrorName(left));
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return ended_ = left == 0 && (unpacker_ || last);
  }

 private:
  ZSTD_CCtx* packer_;
  ZSTD_DCtx* unpacker_;
  bool ended_ = false;
};

class Decoder : public Codec {
 public:
  explicit Decoder(const std::string& encoding) : state_(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(state_) == -1) {
      fail(ErrorKind::usage, "--encoding {} is unknown. Try gb18030, utf-16 or windows-1252; `iconv -l` lists all.",
           encoding);
    }
  }
  ~Decoder() override { iconv_close(state_); }

  bool convert(std::string_view& in, std::span<char>& out, bool last) override {
    char *from = const_cast<char*>(in.data()), *to = out.data();
    size_t unread = in.size(), room = out.size();
    const bool stopped = !in.empty() && iconv(state_, &from, &unread, &to, &room) == static_cast<size_t>(-1);
    // A byte that is never UTF-8 stands in for a bad one, so that the reader can name its line.
    if (stopped && room > 0 && (errno == EILSEQ || (errno == EINVAL && last))) {
      *to = '\xFF';
      --room;
      --unread;
    }
    in.remove_prefix(in.size() - unread);
    out = out.last(room);
    return in.empty();
  }

 private:
  iconv_t state_;
};

std::unique_ptr<Codec> make_codec(Packing packing, bool packs) {
  if (packing == Packing::gzip) return std::make_unique<Gzip>(packs);
  if (packing == Packing::zstd) return std::make_unique<Zstd>(packs);
  return nullptr;
}

}  // namespace

Packing packing_of(std::string_view first_bytes) {
  if (first_bytes.starts_with("\x1F\x8B")) return Packing::gzip;
  // The second is the skippable frame that pzstd starts with.
  if (first_bytes.starts_with("\x28\xB5\x2F\xFD") || first_bytes.starts_with("\x50\x2A\x4D\x18")) return Packing::zstd;
  return Packing::none;
}

std::unique_ptr<Codec> make_unpacker(Packing packing) { return make_codec(packing, false); }
std::unique_ptr<Codec> make_packer(Packing packing) { return make_codec(packing, true); }
std::unique_ptr<Codec> make_decoder(const std::string& encoding) { return std::make_unique<Decoder>(encoding); }

}  // namespace repjudge
