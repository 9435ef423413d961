#pragma once

#include <string>

#include "base/file.h"
#include "base/hash.h"

namespace repjudge {

// Adds what the file holds now, from its first byte.
void hash_content(const File& file, Hasher& hasher);

// SHA-256 of a file. That of a large one is remembered until the file changes.
std::string file_digest(const std::filesystem::path& path);

}  // namespace repjudge
