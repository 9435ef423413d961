// The tokens a second that a model's linear layers alone would allow, in oneDNN's int8 products and in ours. Each shape
// is timed on weights packed beforehand and operands already in the cache, at its best of several tries. oneDNN leaves
// int32 sums; ours also scales them.

#include <omp.h>

#include <chrono>
#include <iostream>
#include <oneapi/dnnl/dnnl.hpp>

#include "base/random.h"
#include "compute/buffer.h"
#include "compute/product_kernels.h"
#include "compute/thread_pool.h"
#include "model/checkpoint.h"

using namespace repjudge;

namespace {

constexpr int64_t kRowsPerThread = 384;

template <class Run>
double best_seconds(Run run) {
  double best = 1e9, spent = 0;
  for (int tries = 0; tries < 5 || spent < 0.2; ++tries) {
    const auto start = std::chrono::steady_clock::now();
    run();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best;
}

// Zeros would draw less power, and so run faster than real numbers.
Buffer<Word> random_words(size_t count) {
  Buffer<Word> words(count);
  Random random(1);
  for (size_t i = 0; i < count; ++i) words.data()[i] = static_cast<Word>(random.bits() & 0x3F3F3F3F);
  return words;
}

double onednn_seconds(int64_t rows, int64_t inputs, int64_t outputs) {
  using Type = dnnl::memory::data_type;
  using Layout = dnnl::memory::format_tag;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const dnnl::memory::desc left({rows, inputs}, Type::u8, Layout::ab), right({inputs, outputs}, Type::s8, Layout::any);
  const dnnl::memory::desc out({rows, outputs}, Type::s32, Layout::ab);
#if DNNL_VERSION_MAJOR >= 3
  const dnnl::matmul::primitive_desc plan(engine, left, right, out);
#else
  const dnnl::matmul::primitive_desc plan({left, right, out}, engine);
#endif
  const Buffer<Word> input = random_words(rows * inputs / 4),
                     weights = random_words(plan.weights_desc().get_size() / 4);
  const Buffer<Word> sums(rows * outputs);
  const dnnl::matmul product(plan);
  return best_seconds([&] {
    product.execute(stream, {{DNNL_ARG_SRC, {left, engine, input.data()}},
                             {DNNL_ARG_WEIGHTS, {plan.weights_desc(), engine, weights.data()}},
                             {DNNL_ARG_DST, {out, engine, sums.data()}}});
    stream.wait();
  });
}

double our_seconds(size_t rows, size_t inputs, size_t outputs, ThreadPool& threads) {
  const ProductKernels kernels = product_kernels(chosen_instruction_set(), Precision::int8);
  const size_t stride = inputs / 4 + 16, panel_words = kernels.panel_words(inputs);
  const size_t panels = outputs / kernels.panel_rows;
  const Buffer<Word> input = random_words(rows * stride), weights = random_words((panels + 1) * panel_words);
  for (size_t panel = 0; panel < panels; ++panel) {
    std::fill_n(weights.data() + panel * panel_words, ProductKernels::kPanelHeaderRows * kernels.panel_rows, 0);
  }
  const std::vector<float> scales(rows, 1);
  const Buffer<float> out(rows * (outputs + 16));
  return best_seconds([&] {
    threads.for_each(rows / kRowsPerThread * panels, [&](size_t task, int /*worker*/) {
      const size_t first = task / panels * kRowsPerThread, panel = task % panels;
      kernels.multiply({.rows = {input.data() + first * stride, stride, scales.data(), kRowsPerThread},
                        .panel = weights.data() + panel * panel_words,
                        .next_panel = weights.data() + (panel + 1) * panel_words,
                        .width = inputs,
                        .finish = Finish::store,
                        .out = out.data() + first * (outputs + 16) + panel * kernels.panel_rows,
                        .out_stride = outputs + 16});
    });
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: bare_rate MODEL DEPTH THREADS");
  Observer silent;
  const ModelConfig config = Checkpoint::open(argv[1], "", silent)->config();
  const int depth = std::stoi(argv[2]);
  ThreadPool threads(std::stoi(argv[3]));
  omp_set_num_threads(threads.size());

  const int64_t rows = kRowsPerThread * threads.size();
  const int queries = config.query_heads * config.head_size, keys = config.key_heads * config.head_size;
  const std::vector<std::pair<int, int>> shapes = {{config.hidden, queries + 2 * keys},
                                                   {queries, config.hidden},
                                                   {config.hidden, 2 * config.intermediate},
                                                   {config.intermediate, config.hidden}};
  // Ours goes first, since OpenMP's threads spin for a while after their work.
  double ours = 0, onednn = 0;
  for (const auto& [inputs, outputs] : shapes) ours += our_seconds(rows, inputs, outputs, threads);
  for (const auto& [inputs, outputs] : shapes) onednn += onednn_seconds(rows, inputs, outputs);
  std::cout << R"({"onednn_tokens_per_second": )" << rows / (onednn * depth) << R"(, "ours_tokens_per_second": )"
            << rows / (ours * depth) << "}\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
