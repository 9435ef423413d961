// Seeds: tests/fuzz/seeds/*.safetensors
#include "fuzz.h"
#include "model/safetensors.h"

void repjudge::fuzz(std::string_view input) {
  const SafetensorsFile file(input, "model.safetensors");
  size_t bytes = 0;
  for (const std::string& name : file.names()) {
    bytes += file.tensor(name).read_floats().size() * size_of(file.tensor(name).type);
  }
  expect(bytes < input.size());
}
