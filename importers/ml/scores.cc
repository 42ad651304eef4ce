#include "omlite/importers/ml/scores.h"

#include <numbers>
#include "omlite/base/json.h"

#include "omlite/importers/rows/tables.h"
#include "omlite/ops/math/top_k.h"

namespace omlite::importer {
namespace {

std::string_view PostTransform(Context& c) {
  // TreeEnsemble numbers them in this order.
  const std::initializer_list<std::string_view> names = {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO",
                                                         "PROBIT"};
  if (c.op_type() != "TreeEnsemble") return c.Choice("post_transform", names);
  const int64_t number = c.Int("post_transform", 0);
  Require(number >= 0 && number < std::ssize(names), "post_transform cannot be {}", number);
  return names.begin()[number];
}

/// With Winitzki's approximation of the inverse error function, as in ONNX's reference.
Value Probit(Builder& b, Value p) {
  constexpr double kShape = 0.147;
  const Value x = b.Sub(b.Mul(p, 2), 1);
  const Value log = b.Log(b.Mul(b.Sub(1, x), b.Add(x, 1)));
  const Value middle = b.Add(b.Mul(log, 0.5), 2 / (std::numbers::pi * kShape));
  const Value square = b.Sub(b.Sqrt(b.Sub(b.Mul(middle, middle), b.Div(log, kShape))), middle);
  return b.Mul(b.Mul(b.Apply(Function::kSign, {x}), b.Sqrt(b.Max(square, 0))), std::numbers::sqrt2);
}

/// A score of 0 stays 0.
Value SoftmaxOfNonZeros(Builder& b, Value x) {
  const Value powers = b.Exp(b.Sub(x, b.Reduce(ReduceKind::kMax, x, {1})));
  const Value kept = b.Where(b.Less(1e-7, b.Abs(x)), powers, 0);
  return b.Div(kept, b.Reduce(ReduceKind::kSum, kept, {1}));
}

}  // namespace

Value Samples(Context& c, DataType type) {
  const Value x = c.input(0);
  Require(c.rank(x) == 1 || c.rank(x) == 2, "the features are {}, but must be a vector or a matrix",
          ToString(c.type(x)));
  return c.Cast(c.rank(x) == 1 ? c.Unsqueeze(x, 0) : x, type);
}

std::vector<double> RealList(Context& c, const std::string& name) {
  if (c.Has(name + "_as_tensor"))
    return c.ToDoubles(c.Constant(c.TensorAttribute(name + "_as_tensor")), name);
  const std::vector<float> floats = c.FloatList(name);
  return {floats.begin(), floats.end()};
}

Value PerColumn(Context& c, Value x, const std::vector<double>& numbers, std::string_view what) {
  if (numbers.size() == 1) return c.Scalar(c.dtype(x), numbers[0]);
  c.Equate(c.dim(x, -1), std::ssize(numbers),
           fmt::format("{} must have one entry, or one for each column", what));
  return TableConstant(c, c.dtype(x), {std::ssize(numbers)}, numbers);
}

bool HasPostTransform(Context& c) { return PostTransform(c) != "NONE"; }

Value PostTransformed(Context& c, Value scores) {
  const std::string_view kind = PostTransform(c);
  if (kind == "LOGISTIC") return c.Apply(Function::kSigmoid, {scores});
  if (kind == "SOFTMAX") return c.Softmax(scores, 1);
  if (kind == "SOFTMAX_ZERO") return SoftmaxOfNonZeros(c, scores);
  return kind == "PROBIT" ? Probit(c, scores) : scores;
}

Value BothSides(Context& c, Value s, bool is_probability) {
  return c.Concat({is_probability ? c.Sub(1, s) : c.Apply(Function::kNeg, {s}), s}, 1);
}

Value BestClass(Context& c, Value scores) { return c.Flatten(c.Emit(ops::TopK{.axis = 1}, {scores})); }

Labels TextLabels(const std::vector<std::string>& names) {
  return {Json::ArrayOf(names).Line(/*as_ascii=*/false), true};
}

Labels NumberLabels(const Ints& numbers) { return {Json::ArrayOf(numbers).Line(), false}; }

Classes::Classes(Context& c, std::string_view numbers_attribute)
    : c_(c), numbers_(c.IntList(numbers_attribute)), names_(c.StringList("classlabels_strings")) {
  Require(numbers_.empty() != names_.empty(), "it needs either {} or classlabels_strings", numbers_attribute);
}

Value Classes::Output(Value positions) const {
  if (!names_.empty()) c_.labels() = labels();
  if (!names_.empty() || numbers_ == AxisRange(0, count())) return positions;
  return c_.Gather(c_.Constant(Tensor::Of({count()}, numbers_)), positions, 0);
}

}  // namespace omlite::importer
