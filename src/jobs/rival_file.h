#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "jobs/example_reader.h"
#include "repjudge/observer.h"

namespace repjudge {

// The second of two files of answers, held in memory and joined to the first: by id, or by question where either has
// no ids. Repeated keys, and keys that cannot be meant to differ, are refused before any work is done.
class RivalFile {
 public:
  // Reads `first` through, and rewinds it.
  RivalFile(TableReader& first, const ExampleReader& first_examples, TableReader& second, const ColumnOptions& columns,
            Observer& observer);

  // Gives the example its rival, or a problem.
  void pair_up(Example& example) const;

  const std::string& name() const { return name_; }
  const std::string& fingerprint() const { return fingerprint_; }
  // The keys of its rows that the first file lacks, in order.
  const std::vector<std::string>& unmatched() const { return unmatched_; }
  // "id" or "question".
  const char* key_name() const { return by_id_ ? "id" : "question"; }

 private:
  struct Rival {
    std::string question, response, author, problem;
  };

  const std::string& key_of(const Example& example) const { return by_id_ ? example.id : example.question; }
  template <class Visit>
  void for_each_keyed(TableReader& table, const ExampleReader& examples, Observer& observer, Visit visit) const;
  void check_overlap(const std::string& first_name, const std::vector<std::string>& only_first, size_t shared) const;

  std::string name_, fingerprint_;
  bool by_id_ = false;
  std::unordered_map<std::string, Rival> rows_;
  std::vector<std::string> unmatched_;
};

// The first few keys, for a message.
std::string key_list(const std::vector<std::string>& keys);

}  // namespace repjudge
