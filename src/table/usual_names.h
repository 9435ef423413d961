#pragma once

#include <array>
#include <string_view>

// Column names that need no flag, as name_key() spells them.
namespace repjudge::usual_names {

using Name = std::string_view;

inline constexpr auto question =
    std::to_array<Name>({"question", "prompt", "instruction", "input", "query", "problem", "问题"});
inline constexpr auto response = std::to_array<Name>(
    {"response", "answer", "output", "completion", "prediction", "solution", "actual_output", "回答"});
inline constexpr auto reference =
    std::to_array<Name>({"reference", "reference_answer", "expected_output", "ground_truth", "target", "参考答案"});
inline constexpr auto context =
    std::to_array<Name>({"context", "contexts", "retrieval_context", "retrieved_contexts", "上下文"});
inline constexpr auto chat = std::to_array<Name>({"messages", "conversations"});
inline constexpr auto id = std::to_array<Name>({"id", "编号"});
inline constexpr auto author = std::to_array<Name>({"model"});

// Pairs: the two responses, then the models that wrote them.
struct PairNames {
  Name first, second, first_author, second_author;
};
inline constexpr auto pairs = std::to_array<PairNames>({{"response_a", "response_b", "model_a", "model_b"},
                                                        {"output_1", "output_2", "generator_1", "generator_2"},
                                                        {"chosen", "rejected", "chosen_model", "rejected_model"}});

}  // namespace repjudge::usual_names
