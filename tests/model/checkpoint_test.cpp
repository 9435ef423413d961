#include "model/checkpoint.h"

#include <gmock/gmock.h>

#include <cmath>

#include "model/json.h"
#include "model/safetensors_writer.h"
#include "support/scratch.h"

namespace repjudge::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Of a repeated key the last counts.
std::string config_with(const std::string& settings) {
  return R"({"model_type": "llama", "num_hidden_layers": 2, "vocab_size": 2, "hidden_size": 8, "intermediate_size": 5,
             "num_attention_heads": 2, "max_position_embeddings": 100, )" +
         settings + "}";
}

ModelConfig parsed(const std::string& settings) { return parse_model_config(config_with(settings), "config.json"); }

std::string with_header(const std::string& header, std::string_view data) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + std::string(data);
}

std::string entry(const std::string& name, const std::string& type, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(": {"dtype": ")" + type + R"(", "shape": [)" + shape + R"(], "data_offsets": [)" + offsets +
         "]}";
}

auto open(const fs::path& folder) {
  Observer silent;
  return Checkpoint::open(folder, "", silent);
}

TEST(Config, RopeIsThatOfTransformers) {
  const JsonDocument cases(read_file("tests/data/models/rope.golden.json"), "golden");
  ASSERT_GT(cases.root().size(), 5);
  cases.root().each_item([](const Json& expected) {
    SCOPED_TRACE(expected["config"].text());
    const ModelConfig config = parse_model_config(expected["config"].text(), "config.json");
    ASSERT_EQ(config.rope_frequencies.size(), expected["frequencies"].size());
    size_t i = 0;
    expected["frequencies"].each_item(
        [&](const Json& value) { EXPECT_NEAR(config.rope_frequencies[i++] / value.number(), 1, 1e-6); });
    EXPECT_FLOAT_EQ(config.rope_gain, expected["gain"].number());
  });
}

TEST(Config, EachArchitectureHasItsOwnDefaults) {
  const ModelConfig llama = parsed(R"("mlp_bias": true)");
  EXPECT_TRUE(llama.head_size == 4 && llama.key_heads == 2 && llama.mlp_bias && !llama.qkv_bias);
  const ModelConfig qwen2 = parsed(R"("model_type": "qwen2", "attention_bias": true, "mlp_bias": true)");
  EXPECT_TRUE(qwen2.qkv_bias && !qwen2.output_bias && !qwen2.mlp_bias && !qwen2.head_norms);
  const ModelConfig qwen3 = parsed(R"("model_type": "qwen3", "attention_bias": true)");
  EXPECT_TRUE(qwen3.head_size == 128 && qwen3.output_bias && qwen3.head_norms);
}

TEST(Config, OnlyAWindowInUseCapsTheContext) {
  const std::string qwen = R"("model_type": "qwen2", "sliding_window": 10, "use_sliding_window": true, )";
  EXPECT_EQ(parsed(qwen + R"("max_window_layers": 1)").context, 10);
  EXPECT_EQ(parsed(qwen + R"("max_window_layers": 2)").context, 100);
  EXPECT_EQ(parsed(qwen + R"("max_window_layers": 1, "use_sliding_window": false)").context, 100);
  EXPECT_EQ(parsed(qwen + R"("layer_types": ["full_attention", "sliding_attention"])").context, 10);
}

TEST(Config, RefusesByName) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("model_type": "mistral")", "mistral"},
      {R"("quantization_config": {"quant_method": "awq"})", "awq"},
      {R"("hidden_act": "gelu")", "gelu"},
      {R"("rope_scaling": {"type": "longrope"})", "longrope"},
      {R"("rope_scaling": {"type": "linear"})", "factor is missing"},
      {R"("rope_parameters": {"full_attention": {}})", "by layer type"},
      {R"("partial_rotary_factor": 0.5)", "partial_rotary_factor"},
      {R"("rope_theta": 0)", "rope_theta"},
      {R"("model_type": "qwen3", "layer_types": ["linear_attention"])", "linear_attention"},
      {R"("num_key_value_heads": 3)", "num_key_value_heads"},
      {R"("head_dim": 5)", "head_dim"},
      {R"("hidden_size": "8")", "hidden_size"},
      {R"("num_hidden_layers": 0)", "num_hidden_layers"},
      {R"("cut)", "not valid JSON"},
  };
  for (const auto& refused : cases) {
    EXPECT_THAT(error_of([&] { parsed(refused.first); }), AllOf(HasSubstr("config.json"), HasSubstr(refused.second)));
  }
}

TEST(Safetensors, ReadsEveryFiniteHalf) {
  std::vector<uint16_t> halves;
  std::vector<float> expected;
  for (int bits = 0; bits < 0x10000; ++bits) {
    const int exponent = bits >> 10 & 31;
    if (exponent == 31) continue;
    halves.push_back(bits);
    const float magnitude = std::ldexp((exponent == 0 ? 0.0F : 1024.0F) + (bits & 1023), std::max(exponent, 1) - 25);
    expected.push_back(bits < 0x8000 ? magnitude : -magnitude);
  }
  const std::string bytes = with_header("{" + entry("x", "F16", "63488", "0, 126976") + "}",
                                        {reinterpret_cast<const char*>(halves.data()), halves.size() * 2});
  EXPECT_EQ(SafetensorsFile(bytes, "f").tensor("x").read_floats(), expected);
}

TEST(Safetensors, RefusesDamage) {
  const std::string four = "abcd";
  const std::string x = entry("x", "F32", "1", "0, 4");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1", "git lfs pull"},
      {"<html>Not found</html>", "not a safetensors file"},
      {with_header("{" + x + "}", four).substr(0, 20), "cut off"},
      {with_header("{" + x + "}", "ab"), "2 bytes are missing"},
      {with_header("{" + x + "}", "abcde"), "follow its last tensor"},
      {with_header("{" + x + "," + x + "}", four), "twice"},
      {with_header("{" + x + "," + entry("y", "F32", "1", "0, 4") + "}", four), "overlap"},
      {with_header("{" + entry("x", "F32", "2", "0, 4") + "}", four), "does not fit"},
      {with_header("{" + entry("x", "F32", "4294967296, 4294967296", "0, 0") + "}", ""), "does not fit"},
      {with_header("{" + entry("x", "F8_E4M3", "4", "0, 4") + "}", four), "stored as F8_E4M3"},
      {with_header("{" + entry("y", "F32", "1", "0, 4") + "}", four), "no tensor x"},
      {with_header("{" + x + "}", "ab\xFF\x7F"), "NaN"},
      {with_header("{" + entry("x", "BF16", "2", "0, 4") + "}", "ab\x80\xFF"), "NaN"},
      {with_header("{" + entry("x", "F16", "2", "0, 4") + "}", "ab\x01\x7C"), "NaN"},
  };
  const Scratch scratch;
  for (const auto& [bytes, expected] : cases) {
    const fs::path path = scratch.write("w.safetensors", bytes);
    EXPECT_THAT(error_of([&] { SafetensorsFile(path).tensor("x").read_floats(); }),
                AllOf(HasSubstr("w.safetensors"), HasSubstr(expected)));
  }
}

TEST(Safetensors, RowsWrittenOneByOneMakeTheSameFile) {
  const Scratch scratch;
  const fs::path path = scratch.folder() / "out.safetensors";
  const TensorMetadata metadata = {{"note", "\"问题\"\n"}};
  constexpr int rows = 700;
  constexpr int width = 500;
  std::vector<float> narrow, wide;
  {
    SafetensorsRowWriter writer(path, {{"b", 1}, {"a", width}});
    for (int row = 0; row < rows; ++row) {
      std::vector<float> values(1 + width, static_cast<float>(row));
      values.front() = -values.back();
      writer.append(values);
      narrow.push_back(values.front());
      wide.insert(wide.end(), values.begin() + 1, values.end());
    }
    EXPECT_FALSE(fs::exists(path));
    writer.commit(metadata);
  }
  EXPECT_TRUE(read_file(path) == safetensors_bytes({{"b", {rows, 1}, narrow}, {"a", {rows, width}, wide}}, metadata));
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);

  const SafetensorsFile file(path);
  EXPECT_EQ(file.metadata(), metadata);
  EXPECT_THAT(file.names(), ElementsAre("a", "b"));
  EXPECT_EQ(file.tensor("a", {rows, width}).read_floats(), wide);
}

TEST(Checkpoint, EmbeddingsAreThoseOfTransformers) {
  for (const char* name : {"llama", "llama3", "qwen2", "qwen3"}) {
    const fs::path folder = fs::path("tests/data/models") / name;
    const auto checkpoint = open(folder);
    const SafetensorsFile golden(folder / "golden.safetensors");
    const int hidden = checkpoint->config().hidden;
    std::vector<float> ours(hidden), theirs(hidden);
    const auto first_id = static_cast<uint64_t>(golden.tensor("ids").read_floats().front());
    checkpoint->tensor("embed_tokens.weight", {640, hidden}).read_floats(first_id * hidden, ours);
    golden.tensor("hidden").read_floats(0, theirs);
    EXPECT_EQ(ours, theirs) << name;
    EXPECT_THAT(error_of([&] { checkpoint->tensor("norm.weight", {1}); }), HasSubstr("[1] is expected"));
  }
}

TEST(Checkpoint, NamesWhatAFolderLacksAndHashesWhatItHolds) {
  const Scratch scratch;
  const auto error = [&] { return error_of([&] { open(scratch.folder())->tensor("embed_tokens.weight", {1}); }); };
  const auto write_head = [&](float value) {
    scratch.write("model.safetensors", safetensors_bytes({{"lm_head.weight", {1}, {&value, 1}}}, {}));
  };
  EXPECT_THAT(error(), HasSubstr("no config.json"));
  scratch.write("config.json", config_with(R"("tie_word_embeddings": false)"));
  EXPECT_THAT(error(), HasSubstr("no tokenizer.json"));
  scratch.write("tokenizer.json", "{}");
  EXPECT_THAT(error(), HasSubstr("neither model.safetensors nor"));
  scratch.write("model.safetensors.index.json", R"({"weight_map": {"x": "../other.safetensors"}})");
  EXPECT_THAT(error(), HasSubstr("not a plain file name"));
  scratch.write("model.safetensors.index.json", R"({"weight_map": {"x": "part-2.safetensors"}})");
  EXPECT_THAT(error(), HasSubstr("no part-2.safetensors"));
  write_head(1);
  EXPECT_THAT(error(), HasSubstr("lack the tensor model.embed_tokens.weight"));
  scratch.write("config.json", config_with(R"("tie_word_embeddings": true)"));
  EXPECT_EQ(error(), "no error");

  const std::string revision = open(scratch.folder())->revision();
  write_head(2);
  EXPECT_NE(open(scratch.folder())->revision(), revision);
  write_head(1);
  EXPECT_EQ(open(scratch.folder())->revision(), revision);

  EXPECT_THAT(error_of([&] { open(scratch.folder() / "config.json"); }), HasSubstr("Name the folder"));
  EXPECT_THAT(error_of([&] { open(scratch.folder() / "absent"); }), HasSubstr("neither a folder nor"));
}

}  // namespace
}  // namespace repjudge::testing
