#pragma once

#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace repjudge {

// An array that scripts/make_estimator_goldens.py wrote.
struct Golden {
  size_t rows = 0, columns = 0;
  std::vector<double> values;

  explicit Golden(const std::string& wanted) {
    std::ifstream file("tests/goldens/estimators.txt");
    for (std::string word; file >> word; std::getline(file, word)) {
      if (word != wanted) continue;
      file >> rows >> columns;
      while (values.size() < rows * columns && file >> word) values.push_back(std::stod(word));
      return;
    }
    throw std::runtime_error("no golden array named " + wanted);
  }

  double operator()(size_t row = 0, size_t column = 0) const { return values.at(row * columns + column); }
  std::vector<int> integers() const { return {values.begin(), values.end()}; }
  std::vector<float> floats() const { return {values.begin(), values.end()}; }
};

}  // namespace repjudge
