#include "compute/product_kernels.h"

namespace repjudge {

namespace portable {
ProductKernels product_kernels(InstructionSet set, Precision precision);
}
namespace avx2 {
ProductKernels product_kernels(InstructionSet set, Precision precision);
}
namespace avx512 {
ProductKernels product_kernels(InstructionSet set, Precision precision);
}

ProductKernels product_kernels(InstructionSet set, Precision precision) {
#ifdef __x86_64__
  if (set >= InstructionSet::avx512) return avx512::product_kernels(set, precision);
  if (set == InstructionSet::avx2) return avx2::product_kernels(set, precision);
#endif
  return portable::product_kernels(set, precision);
}

}  // namespace repjudge
