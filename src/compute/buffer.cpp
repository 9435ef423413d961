#include "compute/buffer.h"

#include <sys/mman.h>

#include "base/fail.h"

namespace repjudge {

std::shared_ptr<void> allocate_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    fail(ErrorKind::system, "out of memory: {} MB more are needed. Free some, or use a smaller backbone.", bytes >> 20);
  }
  // Huge pages spare the first touch 511 faults in 512, and the products their misses in the address cache.
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {pages, [bytes](void* start) { munmap(start, bytes); }};
}

}  // namespace repjudge
