#pragma once

#include <memory>

#include "table/destination.h"

namespace repjudge {

// An observer that is also one of these is given the rows that would go to standard output.
class RowReceiver {
 public:
  virtual ~RowReceiver() = default;

  virtual std::unique_ptr<TableWriter> receive(const Destination& destination) = 0;
};

}  // namespace repjudge
