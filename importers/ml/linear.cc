// Linear models and support vector machines, as matrix products.

#include <algorithm>
#include <numeric>

#include "omlite/importers/ml/scores.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/tables.h"
#include "omlite/ops/ml/couple_pairs.h"

namespace omlite::importer {
namespace {

/// The attribute `name` as [rows, n].
Value MatrixAttribute(Context& c, std::string_view name, int64_t rows) {
  const std::vector<float> numbers = c.FloatList(name);
  Require(rows > 0 && !numbers.empty() && std::ssize(numbers) % rows == 0,
          "{} has {} numbers, which are not {} rows", name, numbers.size(), rows);
  return c.Constant(Tensor::Of({rows, std::ssize(numbers) / rows}, numbers));
}

Value Dots(Builder& b, Value x, Value rows) { return b.MatMul(x, b.Transpose(rows, {1, 0})); }

Value Shifted(Context& c, Value x, const std::string& name) {
  const std::vector<double> numbers = RealList(c, name);
  return numbers.empty() ? x : c.Add(x, PerColumn(c, x, numbers, name));
}

Value IsPositive(Builder& b, Value scores) { return b.Cast(b.Flatten(b.Less(0, scores)), DataType::kI64); }

Values LinearRegressor(Context& c) {
  const Value y = Dots(c, Samples(c), MatrixAttribute(c, "coefficients", c.Int("targets", 1)));
  return {PostTransformed(c, Shifted(c, y, "intercepts"))};
}

Values LinearClassifier(Context& c) {
  const Classes classes(c, "classlabels_ints");
  c.Ignore("multi_class");
  const int64_t stated = std::ssize(c.FloatList("intercepts"));
  const int64_t rows = stated > 0 ? stated : classes.count();
  Require(rows == classes.count() || (rows == 1 && classes.count() == 2),
          "it has {} intercepts for {} classes", rows, classes.count());
  const Value scores =
      Shifted(c, Dots(c, Samples(c), MatrixAttribute(c, "coefficients", rows)), "intercepts");
  if (rows == classes.count()) return {classes.Output(BestClass(c, scores)), PostTransformed(c, scores)};
  return {classes.Output(IsPositive(c, scores)),
          PostTransformed(c, BothSides(c, scores, !HasPostTransform(c)))};
}

/// exp(-gamma |x - v|^2), by one product. Its three terms cancel, so it is made around the vectors' middle,
/// and in doubles if even then they are large.
Value RadialKernel(Context& c, Value x, Value vectors, double gamma) {
  constexpr double kMostExponentInFloats = 64;
  const auto squares = [&](Value rows) { return c.Reduce(ReduceKind::kSum, c.Mul(rows, rows), {1}); };
  const Value middle = c.Reduce(ReduceKind::kMean, vectors, {0});
  const double spread = std::ranges::max(c.ToDoubles(squares(c.Sub(vectors, middle)), "the vectors"));
  const DataType type = gamma * spread <= kMostExponentInFloats ? DataType::kF32 : DataType::kF64;
  x = c.Sub(c.Cast(x, type), c.Cast(middle, type));
  vectors = c.Sub(c.Cast(vectors, type), c.Cast(middle, type));
  const Value cross =
      c.Add(Dots(c, x, c.Mul(vectors, 2 * gamma)), c.Flatten(c.Mul(squares(vectors), -gamma)));
  return c.Exp(c.Cast(c.Add(cross, c.Mul(squares(x), -gamma)), DataType::kF32));
}

/// [samples, vectors].
Value KernelValues(Context& c, Value x, Value vectors) {
  std::vector<float> parameters = c.FloatList("kernel_params");
  parameters.resize(3);
  const float gamma = parameters[0];
  const std::string_view kind = c.Choice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  if (kind == "RBF") return RadialKernel(c, x, vectors, gamma);
  const Value dots = Dots(c, x, vectors);
  if (kind == "LINEAR") return dots;
  const Value inner = c.Add(c.Mul(dots, gamma), parameters[1]);
  return kind == "POLY" ? c.Apply(Function::kPow, {inner, parameters[2]}) : c.Apply(Function::kTanh, {inner});
}

/// For a machine without support vectors.
Value PlainScores(Context& c, int64_t rows) {
  for (const char* unused : {"kernel_params", "kernel_type", "support_vectors", "prob_a", "prob_b"})
    c.Ignore(unused);
  return Shifted(c, Dots(c, Samples(c), MatrixAttribute(c, "coefficients", rows)), "rho");
}

Values SvmRegressor(Context& c) {
  const int64_t vectors = c.Int("n_supports", 0);
  Value y{};
  if (vectors == 0) {
    y = PlainScores(c, 1);
  } else {
    const Value values = KernelValues(c, Samples(c), MatrixAttribute(c, "support_vectors", vectors));
    y = Shifted(c, Dots(c, values, MatrixAttribute(c, "coefficients", 1)), "rho");
  }
  if (c.Flag("one_class")) y = c.Where(c.Less(0, y), c.Scalar(DataType::kF32, 1), -1);
  return {PostTransformed(c, y)};
}

/// One machine for each pair of classes i < j, in libsvm's order.
class PairwiseMachines {
 public:
  PairwiseMachines(Context& c, Ints counts)
      : c_(c), counts_(std::move(counts)), classes_(std::ssize(counts_)) {
    CheckComputable({DataType::kF64, {classes_, classes_, classes_}});
    for (int64_t i = 0; i < classes_; ++i) {
      for (int64_t j = i + 1; j < classes_; ++j) pairs_.emplace_back(i, j);
    }
  }

  /// [samples, pairs]. The vectors of a class have a row of coefficients for each other class.
  Value Decisions() {
    const int64_t vectors = std::accumulate(counts_.begin(), counts_.end(), int64_t{0}, Plus);
    const Value values = KernelValues(c_, Samples(c_), MatrixAttribute(c_, "support_vectors", vectors));
    const Value coefficients = c_.Conform(MatrixAttribute(c_, "coefficients", classes_ - 1),
                                          {classes_ - 1, vectors}, "coefficients");
    if (classes_ == 2) return Shifted(c_, Dots(c_, values, coefficients), "rho");
    Values parts;
    int64_t first = 0;
    for (const int64_t count : counts_) {
      parts.push_back(Dots(c_, c_.Slice(values, 1, first, count), c_.Slice(coefficients, 1, first, count)));
      first += count;
    }
    Ints of_first;
    Ints of_second;
    for (const auto& [i, j] : pairs_) {
      of_first.push_back((i * (classes_ - 1)) + j - 1);
      of_second.push_back((j * (classes_ - 1)) + i);
    }
    const Value all = c_.Concat(parts, 1);
    const auto pick = [&](const Ints& places) {
      return c_.Gather(all, c_.Constant(Tensor::Of({std::ssize(places)}, places)), 1);
    };
    return Shifted(c_, c_.Add(pick(of_first), pick(of_second)), "rho");
  }

  /// [samples, classes]. A positive decision takes the pair's vote from its second class to its first.
  Value Votes(Value decisions) {
    const Value moves = Tabulate(c_, DataType::kF32, {std::ssize(pairs_), classes_}, [&](int64_t at) {
      const auto [i, j] = pairs_[at / classes_];
      return at % classes_ == i ? 1 : at % classes_ == j ? -1 : 0;
    });
    const Value wins = c_.Cast(c_.Less(0, decisions), DataType::kF32);
    return c_.Add(c_.MatMul(wins, moves), c_.Cast(c_.Iota(classes_), DataType::kF32));
  }

  Value Probabilities(Value decisions) {
    constexpr double kLeast = 1e-7;
    const Value scaled = c_.Mul(decisions, PerColumn(c_, decisions, RealList(c_, "prob_a"), "prob_a"));
    const Value wins =
        c_.Apply(Function::kSigmoid, {c_.Apply(Function::kNeg, {Shifted(c_, scaled, "prob_b")})});
    return c_.Emit(ops::CouplePairs{classes_}, {c_.Clamp(wins, kLeast, 1 - kLeast)});
  }

 private:
  Context& c_;
  Ints counts_;
  int64_t classes_;
  std::vector<std::pair<int64_t, int64_t>> pairs_;
};

Values SvmClassifier(Context& c) {
  const Classes classes(c, "classlabels_ints");
  const Ints counts = c.IntList("vectors_per_class");
  if (std::ranges::all_of(counts, [](int64_t count) { return count == 0; })) {
    const Value scores = PlainScores(c, classes.count());
    return {classes.Output(BestClass(c, scores)), PostTransformed(c, scores)};
  }
  Require(std::ssize(counts) == classes.count() && counts.size() > 1 && std::ranges::min(counts) >= 0,
          "vectors_per_class must have a count for each of at least 2 classes");
  PairwiseMachines machines(c, counts);
  Value scores = machines.Decisions();
  const Value label = classes.Output(BestClass(c, machines.Votes(scores)));
  c.Ignore("prob_b");
  if (!c.FloatList("prob_a").empty()) {
    scores = machines.Probabilities(scores);
  } else if (classes.count() == 2) {
    scores = BothSides(c, scores, false);
  }
  return {label, PostTransformed(c, scores)};
}

constexpr Row kLinearRows[] = {
    {"LinearClassifier", 1, LinearClassifier},
    {"LinearRegressor", 1, LinearRegressor},
    {"SVMClassifier", 1, SvmClassifier},
    {"SVMRegressor", 1, SvmRegressor},
};

}  // namespace

Rows LinearRows() { return kLinearRows; }

}  // namespace omlite::importer
