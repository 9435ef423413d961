#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace repjudge {

class Hasher {
 public:
  // SHA-1 is only for checking git's names for small files.
  enum class Algorithm { sha256, sha1 };

  explicit Hasher(Algorithm algorithm = Algorithm::sha256);
  Hasher& add(std::string_view bytes);
  // Adds the length too, so that ("ab", "c") and ("a", "bc") differ.
  Hasher& add_field(std::string_view bytes);
  // Ends the hash.
  std::string hex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> state_;
};

// SHA-256 of a list of fields, in hexadecimal.
std::string fingerprint_of(std::initializer_list<std::string_view> fields);

}  // namespace repjudge
