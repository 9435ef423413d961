#include "engine/cpu/attention_kernels.h"

namespace repjudge {

namespace portable {
AttentionKernels attention_kernels(Precision precision);
}
namespace avx2 {
AttentionKernels attention_kernels(Precision precision);
}
namespace avx512 {
AttentionKernels attention_kernels(Precision precision);
}

AttentionKernels attention_kernels([[maybe_unused]] InstructionSet set, Precision precision) {
#ifdef __x86_64__
  if (set >= InstructionSet::avx512) return avx512::attention_kernels(precision);
  if (set == InstructionSet::avx2) return avx2::attention_kernels(precision);
#endif
  return portable::attention_kernels(precision);
}

}  // namespace repjudge
