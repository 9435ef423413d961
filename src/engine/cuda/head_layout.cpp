#include "engine/cuda/head_layout.h"

#include "base/fail.h"
#include "engine/cuda/device_array.h"

namespace repjudge {

HeadLayout::HeadLayout(const StoredModel& model) {
  const ModelConfig& config = model.config();
  shape = {config.query_heads, config.key_heads, config.head_size, device_width(config.head_size)};
  if (shape.size > 128 || shape.group() > gpu::kTileQueries) {
    fail(ErrorKind::model,
         "{} has heads of {} numbers, {} to a key, and --device cuda takes at most 128 of each. Use --device cpu.",
         model.checkpoint->name(), shape.size, shape.group());
  }
  const int half = shape.size / 2;
  for (int i = 0; i < shape.size; ++i) in_head.push_back(i / half * (shape.padded_size / 2) + i % half);

  for (int head = 0; head < shape.query_heads; ++head) {
    for (const int place : in_head) projections.push_back(head * shape.padded_size + place);
    for (int i = 0; i < shape.size; ++i) mixed.push_back(head * shape.padded_size + i);
  }
  for (int head = 0; head < shape.key_heads; ++head) {
    for (const int place : in_head) projections.push_back(shape.key_start(head) + place);
  }
  for (int head = 0; head < shape.key_heads; ++head) {
    for (int i = 0; i < shape.size; ++i) {
      projections.push_back(shape.key_start(head) + shape.padded_size + gpu::fragment_column<8>(i));
    }
  }
}

}  // namespace repjudge
