#include "base/hash.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include "base/fail.h"

namespace repjudge {

Hasher::Hasher(Algorithm algorithm) : state_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  const EVP_MD* digest = algorithm == Algorithm::sha256 ? EVP_sha256() : EVP_sha1();
  if (!state_ || EVP_DigestInit_ex(state_.get(), digest, nullptr) != 1) {
    fail(ErrorKind::system, "OpenSSL cannot compute {}. Check its configuration.", EVP_MD_get0_name(digest));
  }
}

Hasher& Hasher::add(std::string_view bytes) {
  EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
  return *this;
}

Hasher& Hasher::add_field(std::string_view bytes) {
  const uint64_t size = bytes.size();
  EVP_DigestUpdate(state_.get(), &size, sizeof size);
  return add(bytes);
}

std::string Hasher::hex() {
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  EVP_DigestFinal_ex(state_.get(), digest, &size);
  return fmt::format("{:02x}", fmt::join(digest, digest + size, ""));
}

std::string fingerprint_of(std::initializer_list<std::string_view> fields) {
  Hasher hasher;
  for (const std::string_view field : fields) hasher.add_field(field);
  return hasher.hex();
}

}  // namespace repjudge
