#pragma once

#include <string_view>

namespace repjudge {

// Each includes those before it. `avx512` means with VNNI.
enum class InstructionSet { portable, avx2, avx512, avx512_bf16 };

InstructionSet best_instruction_set();

// The best one, or the one that REPJUDGE_ISA names.
InstructionSet chosen_instruction_set();

std::string_view name_of(InstructionSet set);

}  // namespace repjudge
