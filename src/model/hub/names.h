#pragma once

#include <string_view>

// Names from users, files and servers become parts of paths and addresses only after these checks.
namespace repjudge {

// One path component, of letters, digits and "._-+", that does not start with a dot.
bool is_plain_name(std::string_view name);
// "owner/model" or "model".
bool is_repository_name(std::string_view name);
// A branch, a tag, a commit or "refs/pr/1".
bool is_revision_name(std::string_view name);
bool is_commit(std::string_view name);
bool is_sha256(std::string_view name);

}  // namespace repjudge
