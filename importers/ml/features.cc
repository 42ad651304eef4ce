// The operators of ai.onnx.ml that prepare features, or dress up a result.

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "omlite/importers/ml/scores.h"
#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

Value IntegerList(Builder& b, const Ints& numbers) {
  return b.Constant(Tensor::Of({std::ssize(numbers)}, numbers));
}

Values Scaler(Context& c) {
  // Doubles lose their offset before they lose their digits.
  const DataType given = c.dtype(c.input(0));
  Value x = c.Cast(c.input(0), given == DataType::kF64 ? given : DataType::kF32);
  if (c.Has("offset")) x = c.Sub(x, PerColumn(c, x, RealList(c, "offset"), "offset"));
  if (c.Has("scale")) x = c.Mul(x, PerColumn(c, x, RealList(c, "scale"), "scale"));
  return {c.Cast(x, DataType::kF32)};
}

Values Normalizer(Context& c) {
  const Value x = c.Cast(c.input(0), DataType::kF32);
  const Ints last{Axis(-1, c.rank(x))};
  const std::string_view kind = c.Choice("norm", {"MAX", "L1", "L2"});
  const Value norm = kind == "MAX"  ? c.Reduce(ReduceKind::kMax, x, last)
                     : kind == "L1" ? c.Reduce(ReduceKind::kSum, c.Abs(x), last)
                                    : c.Sqrt(c.Reduce(ReduceKind::kSum, c.Mul(x, x), last));
  return {c.Div(x, c.Where(c.Equal(norm, 0), 1, norm))};
}

Values Imputer(Context& c) {
  const Value x = c.input(0);
  const float real = c.Float("replaced_value_float", 0);
  const int64_t whole = c.Int("replaced_value_int64", 0);
  const std::vector<double> reals = RealList(c, "imputed_value_floats");
  const Ints wholes = c.IntList("imputed_value_int64s");
  if (IsFloat(c.dtype(x))) {
    const Value missing = std::isnan(real) ? c.Apply(Function::kIsNaN, {x}) : c.Equal(x, real);
    return {c.Where(missing, PerColumn(c, x, reals, "imputed_value_floats"), x)};
  }
  Require(!wholes.empty(), "imputed_value_int64s is missing");
  const Value missing = c.Equal(c.Cast(x, DataType::kI64), c.Index(whole));
  return {
      c.Conform(c.Where(missing, c.Cast(IntegerList(c, wholes), c.dtype(x)), x), c.shape(x), "the result")};
}

Values Binarizer(Context& c) {
  const Value x = c.input(0);
  const Value real = IsFloat(c.dtype(x)) ? x : c.Cast(x, DataType::kF64);
  return {c.Cast(c.Less(c.Float("threshold", 0), real), c.dtype(x))};
}

void RefuseTextInput(Context& c, std::string_view attribute) {
  if (c.Has(attribute))
    Unsupported("text is not supported; turn the categories into numbers before the model");
}

Values OneHotEncoder(Context& c) {
  RefuseTextInput(c, "cats_strings");
  const Value categories = IntegerList(c, c.IntList("cats_int64s"));
  const Value hot =
      c.Cast(c.Equal(c.Trail(c.Cast(c.input(0), DataType::kI64), 1), categories), DataType::kF32);
  if (c.Flag("zeros", true)) return {hot};
  // An unknown category must fail the run, as the index 1 into a list of one does.
  const Value unknown = c.Equal(c.Reduce(ReduceKind::kMax, hot, {c.rank(hot) - 1}), 0);
  return {c.Mul(hot, c.Gather(c.Full(DataType::kF32, {1}, 1), c.Cast(unknown, DataType::kI32), 0))};
}

/// For each element of `x`, the position of the last key that equals it, or else the number of keys.
template <typename Key>
Value FindKeys(Builder& b, Value x, const Tensor& keys) {
  const int64_t absent = keys.type().count();
  int64_t of_nan = absent;
  std::map<Key, int64_t> places;
  for (int64_t i = 0; i < absent; ++i)
    (std::isnan(keys.values<Key>()[i]) ? of_nan : places[keys.values<Key>()[i]]) = i;
  std::vector<Key> sorted;
  Ints positions;
  for (const auto& [key, position] : places) {
    sorted.push_back(key);
    positions.push_back(position);
  }
  Value found = b.Full(DataType::kI64, b.shape(x), static_cast<double>(absent));
  if (!sorted.empty()) {
    // A binary search, in a list that repeats its last key up to a power of 2.
    const auto length = static_cast<int64_t>(std::bit_ceil(sorted.size()));
    sorted.resize(length, Key{sorted.back()});
    positions.resize(length, int64_t{positions.back()});
    const Value table = b.Constant(Tensor::Of({length}, sorted));
    Value at = b.Full(DataType::kI64, b.shape(x), 0);
    for (int64_t step = length / 2; step > 0; step /= 2) {
      const Value further = b.Add(at, step);
      at = b.Where(b.Less(x, b.Gather(table, further, 0)), at, further);
    }
    found = b.Where(b.Equal(x, b.Gather(table, at, 0)), b.Gather(IntegerList(b, positions), at, 0), absent);
  }
  return of_nan == absent ? found : b.Where(b.Apply(Function::kIsNaN, {x}), of_nan, found);
}

Value FindKeys(Context& c, Value keys) {
  const Tensor list = c.Evaluate(c.Flatten(keys), "the keys");
  if (IsFloat(list.dtype()))
    return FindKeys<double>(c, c.Cast(c.input(0), DataType::kF64), Converted(list, DataType::kF64));
  return FindKeys<int64_t>(c, c.Cast(c.input(0), DataType::kI64), Converted(list, DataType::kI64));
}

/// The attribute KIND_tensor, KIND_floats or KIND_int64s.
Value TypedList(Context& c, const std::string& kind) {
  if (c.Has(kind + "_tensor")) return c.Flatten(c.Constant(c.TensorAttribute(kind + "_tensor")));
  const std::vector<float> floats = c.FloatList(kind + "_floats");
  return floats.empty() ? IntegerList(c, c.IntList(kind + "_int64s"))
                        : c.Constant(Tensor::Of({std::ssize(floats)}, floats));
}

Value AsPositionsIn(Context& c, Value keys, std::string_view attribute) {
  std::vector<std::string> names = c.StringList(attribute);
  Require(c.count(keys) == std::ssize(names), "it has {} keys for {} values", c.count(keys), names.size());
  names.push_back(c.String("default_string", "_Unused"));
  c.labels() = TextLabels(names);
  return FindKeys(c, keys);
}

Values LabelEncoder(Context& c) {
  for (const char* name : {"default_float", "default_int64", "default_string"}) c.Ignore(name);
  if (c.Has("classes_strings"))
    return {AsPositionsIn(c, c.Iota(std::ssize(c.StringList("classes_strings"))), "classes_strings")};
  RefuseTextInput(c, "keys_strings");
  const Value keys = TypedList(c, "keys");
  if (c.Has("values_strings")) return {AsPositionsIn(c, keys, "values_strings")};
  const Value values = TypedList(c, "values");
  Require(c.count(keys) == c.count(values), "it has {} keys for {} values", c.count(keys), c.count(values));
  const Value fallback = c.Has("default_tensor") ? c.Constant(c.TensorAttribute("default_tensor"))
                         : IsFloat(c.dtype(values))
                             ? c.Scalar(DataType::kF32, c.Float("default_float", -0.0F))
                             : c.Index(c.Int("default_int64", -1));
  const Value table = c.Concat({values, c.Cast(c.Reshape(fallback, {1}), c.dtype(values))}, 0);
  return {c.Gather(table, FindKeys(c, keys), 0)};
}

Values CategoryMapper(Context& c) {
  c.Ignore("default_int64");
  return {AsPositionsIn(c, IntegerList(c, c.IntList("cats_int64s")), "cats_strings")};
}

Values ArrayFeatureExtractor(Context& c) {
  const Value x = c.input(0);
  const Value places = c.Flatten(c.input(1));
  if (const auto* names = c.workspace().As<Unusable>(x); names != nullptr && !names->text.empty()) {
    c.labels() = TextLabels(names->text);
    return {c.Unsqueeze(c.Gather(c.Iota(std::ssize(names->text)), places, 0), 0)};
  }
  return {c.Gather(c.rank(x) == 1 ? c.Unsqueeze(x, 0) : x, places, -1)};
}

Values FeatureVectorizer(Context& c) {
  const Ints widths = c.IntList("inputdimensions");
  Values parts = c.inputs();
  Require(widths.size() == parts.size() && !parts.empty() && std::ranges::min(widths) >= 0,
          "inputdimensions must have a size for each input");
  for (size_t i = 0; i < parts.size(); ++i) {
    const Dims shape = c.shape(c.rank(parts[i]) < 2 ? c.Unsqueeze(c.Flatten(parts[i]), 0) : parts[i]);
    const Dim width = Product(std::span(shape).subspan(1));
    const Value rows = c.Cast(c.Reshape(parts[i], {shape[0], width}), DataType::kF32);
    parts[i] = c.Pad(c.Slice(rows, 1, 0, Min(width, widths[i])), 1, 0, Max(widths[i] - width, 0));
  }
  return {c.Concat(parts, 1)};
}

Values ZipMap(Context& c) {
  const Classes classes(c, "classlabels_int64s");
  c.Equate(c.dim(c.input(0), -1), classes.count(), "there must be a label for each score");
  c.labels() = {classes.labels().list, false};
  return {Samples(c)};
}

constexpr std::string_view kMaps = "maps are not supported; give the model a tensor of features";

constexpr Row kFeatureRows[] = {
    {"ArrayFeatureExtractor", 1, ArrayFeatureExtractor},
    {"Binarizer", 1, Binarizer},
    {"CastMap", 1, nullptr, kMaps},
    {"CategoryMapper", 1, CategoryMapper, "Only from numbers."},
    {"DictVectorizer", 1, nullptr, kMaps},
    {"FeatureVectorizer", 1, FeatureVectorizer},
    {"Imputer", 1, Imputer},
    {"LabelEncoder", 1, LabelEncoder, "Only from numbers."},
    {"Normalizer", 1, Normalizer},
    {"OneHotEncoder", 1, OneHotEncoder, "Only from numbers."},
    {"Scaler", 1, Scaler},
    {"ZipMap", 1, ZipMap, "The scores stay a tensor."},
};

}  // namespace

Rows FeatureRows() { return kFeatureRows; }

}  // namespace omlite::importer
