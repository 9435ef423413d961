#include "compute/instruction_set.h"

#include <algorithm>
#include <array>

#include "base/environment.h"
#include "base/fail.h"

namespace repjudge {
namespace {

constexpr std::array<std::string_view, 4> kNames = {"portable", "avx2", "avx512", "avx512-bf16"};

}  // namespace

InstructionSet best_instruction_set() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::portable;
  if (!__builtin_cpu_supports("avx512vnni") || !__builtin_cpu_supports("avx512bw") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) {
    return InstructionSet::avx2;
  }
  return __builtin_cpu_supports("avx512bf16") ? InstructionSet::avx512_bf16 : InstructionSet::avx512;
#else
  return InstructionSet::portable;
#endif
}

InstructionSet chosen_instruction_set() {
  const InstructionSet best = best_instruction_set();
  const auto name = environment_variable("REPJUDGE_ISA");
  if (!name) return best;
  const auto* const found = std::ranges::find(kNames, *name);
  if (found == kNames.end()) {
    fail(ErrorKind::usage, "REPJUDGE_ISA is \"{}\". Set it to portable, avx2, avx512 or avx512-bf16.", *name);
  }
  const auto chosen = static_cast<InstructionSet>(found - kNames.begin());
  if (chosen > best) {
    fail(ErrorKind::usage, "REPJUDGE_ISA is {}, but this processor goes no further than {}. Unset it.", *name,
         name_of(best));
  }
  return chosen;
}

std::string_view name_of(InstructionSet set) { return kNames.at(static_cast<size_t>(set)); }

}  // namespace repjudge
