#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/random.h"
#include "learn/calibration.h"
#include "learn/estimators.h"
#include "learn/layer_search.h"
#include "learn/novelty.h"
#include "learn/pca.h"
#include "learn/ridge.h"
#include "learn/vectors.h"
#include "stats/metrics.h"
#include "support/estimator_goldens.h"

namespace repjudge {
namespace {

Matrix golden_matrix(const std::string& name) {
  const Golden golden(name);
  Matrix matrix(golden.rows, golden.columns);
  matrix.values = golden.floats();
  return matrix;
}

Matrix column_of(std::span<const float> values) { return transposed(single_row(values)); }

std::vector<size_t> first_rows(size_t count) {
  std::vector<size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

float bell(Random& random) {
  return static_cast<float>(2 * (random.uniform() + random.uniform() + random.uniform() - 1.5));
}

Matrix noise(size_t rows, size_t columns, uint64_t seed) {
  Random random(seed);
  Matrix matrix(rows, columns);
  for (float& value : matrix.values) value = bell(random);
  return matrix;
}

template <class A, class B>
double largest_gap(const A& a, const B& b) {
  double gap = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (!(std::abs(a[i] - b[i]) <= gap)) gap = std::isnan(a[i] - b[i]) ? INFINITY : std::abs(a[i] - b[i]);
  }
  return gap;
}

class Cancelled : public Observer {
  bool cancelled() override { return true; }
};

TEST(Folds, KeepGroupsWholeAndStrataEven) {
  Random random(1);
  std::vector<int> strata, groups;
  for (int row = 0; row < 500; ++row) {
    strata.push_back(row % 10 == 0);
    groups.push_back(static_cast<int>(random.below(200)));
  }
  const Folds folds = split_folds(strata, groups, 5, 0);
  std::map<int, int> fold_of_group;
  for (size_t row = 0; row < groups.size(); ++row) {
    EXPECT_EQ(fold_of_group.emplace(groups[row], folds.of_row[row]).first->second, folds.of_row[row]);
  }
  for (int fold = 0; fold < 5; ++fold) {
    const std::vector<size_t> rows = folds.rows_in(fold);
    EXPECT_NEAR(rows.size(), 100, 4);
    EXPECT_NEAR(std::ranges::count_if(rows, [&](size_t row) { return strata[row]; }), 10, 1);
  }
  EXPECT_NE(folds.of_row, split_folds(strata, groups, 5, 1).of_row);
  EXPECT_EQ(split_folds(std::vector{0, 1, 0}, std::vector{7, 7, 9}, 5, 0).count, 2);
}

TEST(Folds, BalanceToTheRarestLevel) {
  const std::vector levels = {4, 4, 0, 4, 2, 2, 0, 2, 4};
  std::vector<int> counts(5);
  for (const size_t row : balanced_rows(levels, 0)) ++counts[levels[row]];
  EXPECT_EQ(counts, (std::vector{2, 0, 2, 0, 2}));
}

TEST(Matrices, GramIsTheProductWithItself) {
  const Matrix matrix = noise(300, 21, 1);
  EXPECT_LT(largest_gap(gram_matrix(matrix).values, times_transposed(matrix, matrix).values), 1e-4);
}

class Shapes : public testing::TestWithParam<std::string> {
 protected:
  Matrix array(const std::string& name) const { return golden_matrix(GetParam() + "." + name); }
};
INSTANTIATE_TEST_SUITE_P(Both, Shapes, testing::Values("tall", "wide"));

TEST_P(Shapes, RidgeAgreesWithScikitLearn) {
  const Matrix x = array("x");
  const RidgeLabels labels{array("y"), array("weights").values};
  EXPECT_LT(largest_gap(fit_ridge(*dense_design(x), labels, {0.3, 0}).predict(x).values, array("share0").values), 2e-3);
  EXPECT_LT(largest_gap(fit_ridge(*dense_design(x), labels, {0.3, 0.6}).predict(x).values, array("share0.6").values),
            2e-3);

  const LinearModel pairs = fit_ridge(*dense_design(x, RowKind::difference), {Matrix(x.rows, 1, 1), {}, false}, {0.3});
  EXPECT_LT(largest_gap(pairs.predict(x).values, array("pairs").values), 1e-4);
  EXPECT_EQ(pairs.bias[0], 0);
}

TEST_P(Shapes, SparseRidgeAgreesWithScikitLearn) {
  Matrix x = array("x");
  SparseMatrix sparse{x.columns};
  for (size_t row = 0; row < x.rows; ++row) {
    for (unsigned column = 0; column < x.columns; ++column) {
      if (x(row, column) <= 4) x(row, column) = 0;
      if (x(row, column) != 0) sparse.entries.push_back({column, x(row, column)});
    }
    sparse.end_row();
  }
  const LinearModel model = fit_ridge(*sparse_design(sparse), {transposed(array("weights"))}, {0.3});
  EXPECT_LT(largest_gap(model.predict(x).values, array("sparse").values), 1e-4);
}

TEST_P(Shapes, PcaAgreesWithScikitLearn) {
  Matrix x = array("x");
  Standardizer standardizer = Standardizer::fit(x);
  for (size_t column = 0; column < x.columns; ++column) standardizer.factor[column] *= std::pow(0.8F, column);
  standardizer.apply(x);
  const Components components = principal_components(x, 3);
  EXPECT_LT(largest_gap(components.variances, array("variances").values), 1e-4);
  const Matrix expected = array("components");
  for (size_t index = 0; index < 3; ++index) {
    EXPECT_NEAR(std::abs(dot(components.directions.row(index), expected.row(index))), 1, 1e-4);
  }
}

TEST(Pca, GivesZerosPastTheRank) {
  const Matrix x = times_transposed(noise(100, 2, 1), noise(200, 2, 2));
  const Components components = principal_components(x, 5);
  EXPECT_NEAR(components.variances[0] + components.variances[1], precise_dot(x.values, x.values) / 100, 0.1);
  EXPECT_EQ(dot(components.directions.row(2), components.directions.row(2)), 0);
  EXPECT_EQ(principal_components(Matrix(100, 200), 5).directions, Matrix(5, 200));
}

// Three targets with one cause, each labelled on a third of the rows.
struct Related {
  Matrix x = noise(300, 40, 1);
  RidgeLabels labels{noise(300, 3, 2)};
  Folds folds = split_folds(std::vector<int>(300), {}, 5, 0);
  std::unique_ptr<Design> design = dense_design(x);

  Related() {
    for (size_t row = 0; row < x.rows; ++row) {
      const float cause = std::reduce(x.row(row).begin(), x.row(row).end()) / 5;
      for (size_t target = 0; target < 3; ++target) labels.values(row, target) += row % 3 == target ? cause : NAN;
    }
  }

  RidgeLabels without(int fold) const {
    RidgeLabels rest = labels;
    for (const size_t row : folds.rows_in(fold)) std::ranges::fill(rest.values.row(row), NAN);
    return rest;
  }
};

TEST(RidgeValidation, PredictsAsSeparateFitsDo) {
  const Related data;
  ThreadPool pool(2);
  const RidgeValidation validation = validate_ridge(*data.design, data.labels, data.folds, {&pool});
  EXPECT_EQ(validation.overall.setting.share, 0.9);
  EXPECT_EQ(validation.overall.predictions, validate_ridge(*data.design, data.labels, data.folds).overall.predictions);
  for (int fold = 0; fold < 5; ++fold) {
    const RidgeChoice& outer = validation.outer[fold];
    const std::vector<size_t> rows = data.folds.rows_in(fold);
    const Matrix refitted = fit_ridge(*data.design, data.without(fold), outer.setting).predict(take_rows(data.x, rows));
    EXPECT_LT(largest_gap(take_rows(outer.predictions, rows).values, refitted.values), 0.02);
    EXPECT_EQ(outer.predictions, predict_out_of_fold(*data.design, data.without(fold), data.folds, outer.setting));
  }
}

TEST(RidgeValidation, StaysCloseToAnExactFitOnManyRows) {
  const Matrix causes = noise(2500, 30, 1);
  Matrix x = times_transposed(causes, noise(200, 30, 2));
  add_scaled(x.values, 3, noise(2500, 200, 3).values);
  RidgeLabels labels{times_transposed(causes, noise(2, 30, 4))};
  add_scaled(labels.values.values, 5, noise(2500, 2, 5).values);
  const auto design = dense_design(x);
  const Folds folds = split_folds(std::vector<int>(2500), {}, 5, 0);
  const RidgeChoice outer = validate_ridge(*design, labels, folds).outer[0];

  const std::vector<size_t> rows = folds.rows_in(0);
  for (const size_t row : rows) std::ranges::fill(labels.values.row(row), NAN);
  const Matrix exact = fit_ridge(*design, labels, outer.setting).predict(take_rows(x, rows));
  Matrix gaps = take_rows(outer.predictions, rows);
  add_scaled(gaps.values, -1, exact.values);
  EXPECT_LT(dot(gaps.values, gaps.values), 2e-3 * dot(exact.values, exact.values));
}

TEST(RidgeValidation, AnOuterFoldsLabelsReachNothingOfItsOwn) {
  Related data;
  const RidgeChoice before = validate_ridge(*data.design, data.labels, data.folds).outer[2];
  for (const size_t row : data.folds.rows_in(2)) scale(data.labels.values.row(row), -50);
  EXPECT_EQ(validate_ridge(*data.design, data.labels, data.folds).outer[2].predictions, before.predictions);
}

TEST(RidgeValidation, ShuffledLabelsReportChance) {
  const auto design = dense_design(noise(200, 300, 1));
  std::vector<int> passed(200);
  std::fill_n(passed.begin(), 80, 1);
  double mean_auroc = 0;
  for (int seed = 0; seed < 20; ++seed) {
    Random(seed).shuffle(passed);
    const Folds folds = split_folds(passed, {}, 5, seed);
    const auto outer =
        validate_ridge(*design, {column_of(std::vector<float>(passed.begin(), passed.end()))}, folds).outer;
    std::vector<double> scores(200);
    for (size_t row = 0; row < 200; ++row) scores[row] = outer[folds.of_row[row]].predictions(row, 0);
    mean_auroc += auroc(scores, passed).value() / 20;
  }
  EXPECT_NEAR(mean_auroc, 0.5, 0.035);
}

TEST(RidgeValidation, SurvivesConstantAndScarceData) {
  Related data;
  for (size_t row = 0; row < 300; ++row) {
    data.labels.values(row, 1) = 4;
    data.labels.values(row, 2) = row == 0 ? 1 : NAN;
  }
  for (const auto& design : {dense_design(data.x), dense_design(Matrix(300, 1, 7)), dense_design(noise(300, 1, 3))}) {
    const RidgeValidation validation = validate_ridge(*design, data.labels, data.folds);
    for (const RidgeChoice& outer : validation.outer) EXPECT_TRUE(all_finite(outer.predictions.values));
    EXPECT_TRUE(all_finite(fit_ridge(*design, data.labels, validation.overall.setting).bias));
  }
  Cancelled observer;
  EXPECT_THROW(validate_ridge(*data.design, data.labels, data.folds, {.observer = &observer}), Error);
}

TEST(Calibration, PlattAgreesWithScikitLearn) {
  std::vector<int> passed = Golden("labels").integers();
  for (int& label : passed) label = label >= 4;
  const Platt platt = fit_platt(Golden("scores").values, passed);
  EXPECT_NEAR(platt.slope, Golden("platt")(0, 0), 1e-4);
  EXPECT_NEAR(platt.intercept, Golden("platt")(0, 1), 1e-4);
}

TEST(Calibration, PlattIsNeverCertainOrReversed) {
  const std::vector<double> scores = {1, 2, 3, 4};
  EXPECT_LT(fit_platt(scores, std::vector{0, 0, 1, 1})(4), 0.9);
  EXPECT_EQ(fit_platt(scores, std::vector{1, 1, 0, 0}).slope, 0);
  EXPECT_NEAR(fit_platt(scores, std::vector{1, 1, 1, 1})(0), 5.0 / 6, 1e-9);
}

TEST(Calibration, CutPointsKeepTheLevelsShares) {
  const std::vector<float> cuts = fit_cut_points(std::vector{0.4, 0.1, 0.3, 0.2}, std::vector{1, 1, 3, 1}, 5);
  EXPECT_EQ(level_at(cuts, -9), 1);
  EXPECT_EQ(level_at(cuts, 0.3), 1);
  EXPECT_EQ(level_at(cuts, 9), 3);
}

TEST(Novelty, FlagsOtherKindsAndSparesItsOwn) {
  const Matrix mixing = noise(80, 6, 1);
  const auto draw = [&](size_t rows, const Matrix& kind, uint64_t seed) {
    Matrix drawn = times_transposed(noise(rows, 6, seed), kind);
    add_scaled(drawn.values, 0.5, noise(rows, 80, seed + 1).values);
    return drawn;
  };
  const Matrix own = draw(1000, mixing, 2), other = draw(1000, noise(80, 6, 4), 5);
  for (const size_t rows : {40, 400}) {
    const Novelty novelty = Novelty::fit(draw(rows, mixing, 7), {}, 0);
    const auto flagged = [&](const Matrix& matrix) {
      return std::ranges::count_if(first_rows(1000), [&](size_t row) { return novelty(matrix.row(row)) > 1; });
    };
    EXPECT_LE(flagged(own), 20);
    EXPECT_GE(flagged(other), 900);
  }
}

TEST(Classifiers, AgreeWithScikitLearn) {
  const Matrix x = golden_matrix("classes.x"), training = take_rows(x, first_rows(200));
  for (const size_t count : {2, 3}) {
    const std::string suffix = "." + std::to_string(count);
    const std::vector<int> classes = Golden("classes" + suffix).integers();
    const Classified rows{training, std::span(classes).first(200), count};
    const auto mean_gap = [&](ClassifierKind kind, const std::string& name) {
      const auto classifier = fit_classifier(kind, rows, 0);
      const Matrix expected = golden_matrix(name + suffix);
      double gap = 0;
      for (size_t row = 0; row < expected.rows; ++row)
        gap += largest_gap(classifier->probabilities(x.row(200 + row)), expected.row(row));
      return gap / expected.rows;
    };
    EXPECT_LT(mean_gap(ClassifierKind::logistic, "logistic"), 1e-3);
    // These two draw random numbers of their own. A share of 100 votes has a deviation of up to 0.05.
    EXPECT_LT(mean_gap(ClassifierKind::random_forest, "forest"), 0.05);
    EXPECT_LT(mean_gap(ClassifierKind::mlp, "mlp"), 0.05);

    const LinearModel svm = fit_linear_svm(rows);
    const Golden margins("svm" + suffix);
    for (size_t row = 0; row < margins.rows; ++row) {
      for (size_t column = 0; column < margins.columns; ++column) {
        EXPECT_NEAR(svm.predict(x.row(200 + row), count - margins.columns + column), margins(row, column), 2e-3);
      }
    }
  }
}

// Every estimator, as a way to fit and save it, and a way to load it and get one number for a row.
struct Estimator {
  std::string name;
  std::function<void(const Classified&, NamedArrays&)> fit;
  std::function<double(const NamedArrays&, std::span<const float>)> apply;
  double order_tolerance;  // Loose where the order of the rows decides the random draws.
};

LayerStates as_one_layer(std::span<const float> row) {
  static constexpr std::array layers = {3};
  return {layers, row, row};
}

std::vector<Estimator> estimators() {
  std::vector<Estimator> all = {
      {"ridge",
       [](const Classified& rows, NamedArrays& arrays) {
         const RidgeLabels labels{column_of(std::vector<float>(rows.classes.begin(), rows.classes.end()))};
         fit_ridge(*dense_design(rows.features), labels, {}).save(arrays, "p.");
       },
       [](const NamedArrays& arrays, auto row) { return LinearModel::load(arrays, "p.", 1, 4).predict(row, 0); }, 1e-4},
      {"novelty",
       [](const Classified& rows, NamedArrays& arrays) { Novelty::fit(rows.features, {}, 0).save(arrays, "p."); },
       [](const NamedArrays& arrays, auto row) { return Novelty::load(arrays, "p.")(row); }, 0.1},
      {"pipeline",
       [](const Classified& rows, NamedArrays& arrays) {
         std::vector<LayerStates> states(rows.features.rows);
         for (size_t row = 0; row < states.size(); ++row) states[row] = as_one_layer(rows.features.row(row));
         fit_pipeline({{3}, LayerPooling::concatenated, true}, states, {{rows.classes.begin(), rows.classes.end()}, 3},
                      0)
             .save(arrays, "p.");
       },
       [](const NamedArrays& arrays, auto row) {
         return LayerPipeline::load(arrays, "p.").probabilities(as_one_layer(row))[2];
       },
       1e-2}};
  for (const ClassifierKind kind : classifier_kinds) {
    all.push_back(
        {std::string(name_of(kind)),
         [kind](const Classified& rows, NamedArrays& arrays) { fit_classifier(kind, rows, 0)->save(arrays, "p."); },
         [kind](const NamedArrays& arrays, auto row) {
           return load_classifier(kind, arrays, "p.", 4, 3)->probabilities(row)[2];
         },
         kind == ClassifierKind::random_forest || kind == ClassifierKind::mlp ? 0.15 : 1e-3});
  }
  return all;
}

TEST(Conformance, HoldsForEveryEstimator) {
  const Matrix x = golden_matrix("classes.x");
  const std::vector<int> classes = Golden("classes.3").integers();
  for (const Estimator& estimator : estimators()) {
    SCOPED_TRACE(estimator.name);
    const auto fitted = [&](const Matrix& features, std::span<const int> labels) {
      NamedArrays arrays;
      estimator.fit({features, labels, 3}, arrays);
      return arrays;
    };
    const NamedArrays arrays = fitted(x, classes);
    EXPECT_EQ(arrays, fitted(x, classes)) << "a refit differs";

    std::vector<size_t> backwards = first_rows(x.rows);
    std::ranges::reverse(backwards);
    const NamedArrays reversed = fitted(take_rows(x, backwards), std::vector(classes.rbegin(), classes.rend()));
    for (size_t row = 0; row < 10; ++row) {
      EXPECT_NEAR(estimator.apply(arrays, x.row(row)), estimator.apply(reversed, x.row(row)),
                  estimator.order_tolerance);
    }

    EXPECT_TRUE(std::isfinite(estimator.apply(fitted(x, std::vector<int>(x.rows)), x.row(0)))) << "one class";
    EXPECT_TRUE(std::isfinite(estimator.apply(fitted(Matrix(x.rows, 4, 2), classes), x.row(0)))) << "constant features";
    EXPECT_TRUE(std::isfinite(estimator.apply(fitted(Matrix(1, 4, 2), std::vector{1}), x.row(0)))) << "one row";
    Matrix spoiled = x;
    spoiled(7, 0) = NAN;
    EXPECT_THROW(fitted(spoiled, classes), Error);

    for (const auto& [name, array] : arrays) {
      for (const Matrix& damaged : {Matrix(array.rows, array.columns + 1), Matrix(array.rows, array.columns, NAN)}) {
        NamedArrays copy = arrays;
        copy[name] = damaged;
        EXPECT_THROW(estimator.apply(copy, x.row(0)), Error) << name;
      }
    }
  }
}

TEST(Classifiers, LoadAsTheyWereSaved) {
  const Matrix x = golden_matrix("classes.x");
  const std::vector<int> classes = Golden("classes.2").integers();
  for (const ClassifierKind kind : classifier_kinds) {
    const auto classifier = fit_classifier(kind, {x, classes, 2}, 0);
    NamedArrays arrays;
    classifier->save(arrays, "");
    EXPECT_EQ(load_classifier(kind, arrays, "", 4, 2)->probabilities(x.row(0)), classifier->probabilities(x.row(0)));
    if (kind != ClassifierKind::random_forest) continue;
    arrays["nodes"](0, 2) = 0;  // The root links to itself.
    EXPECT_THROW(load_classifier(kind, arrays, "", 4, 2), Error);
  }
}

TEST(LayerStates, StatisticsAreThoseOfThePaper) {
  EXPECT_LT(largest_gap(vector_statistics(std::vector{3.0F, 4.0F}), std::vector{5.0, 0.25, 0.582203}), 1e-5);
  const std::vector<float> pooled = {1, 2, 3, 4, 5, 6, 7, 8}, entropy = {0, 0, 1, 3};
  const std::vector layers = {4, 9};
  EXPECT_EQ(pooled_vector({layers, pooled, entropy}, 9, LayerPooling::concatenated), (std::vector<float>{7, 8, 5}));
  EXPECT_EQ(attention_summary({layers, pooled, entropy}, 9), (std::array<float, 3>{2, 1, 3}));
}

// Noise, but for the last token of layers 11 and 12, which each hold half of what decides the first target.
struct Planted {
  static constexpr size_t row_count = 150, width = 4;
  std::vector<int> layers = {10, 11, 12};
  Matrix pooled = noise(row_count, width * 4 * 3, 1), entropy = noise(row_count, 6, 2);
  std::vector<LayerStates> rows;
  std::vector<SearchTarget> targets = {{{}, 2}, {{}, 3}};

  Planted() {
    for (size_t row = 0; row < row_count; ++row) {
      rows.push_back({layers, pooled.row(row), entropy.row(row)});
      targets[0].classes.push_back(pooled(row, 5 * width) + pooled(row, 9 * width) > 0);
      targets[1].classes.push_back(static_cast<int>(row % 3));
    }
  }
};

TEST(LayerSearch, FindsPlantedLayersAndNothingInNoise) {
  const Planted data;
  ThreadPool pool(2);
  const std::vector<LayerSearch> results = search_layers(data.rows, data.targets, {}, 0, {&pool});
  const LayerSearch& found = results[0];
  EXPECT_EQ(found.ranking.size(), 15);
  EXPECT_EQ(found.pipeline.choice.pooling, LayerPooling::last);
  EXPECT_EQ(found.pipeline.choice.layers[0] + found.pipeline.choice.layers.at(1), 11 + 12);
  EXPECT_GT(found.score.mean, 0.9);
  int right = 0, right_out_of_fold = 0;
  for (size_t row = 0; row < Planted::row_count; ++row) {
    right += found.pipeline.probabilities(data.rows[row])[data.targets[0].classes[row]] > 0.5;
    right_out_of_fold += found.out_of_fold(row, data.targets[0].classes[row]) > 0.5;
  }
  EXPECT_GT(right, 140);
  EXPECT_GT(right_out_of_fold, 135);

  double mean = 0;
  for (const LayerRank& rank : results[1].ranking) mean += rank.score.mean / 15;
  EXPECT_NEAR(mean, 1.0 / 3, 0.05);

  Cancelled observer;
  EXPECT_THROW(search_layers(data.rows, data.targets, {}, 0, {&pool, &observer}), Error);
}

}  // namespace
}  // namespace repjudge
