// Experimental operators that ONNX has dropped, but that old files have and onnxruntime still runs.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

Values Affine(Context& c) { return {c.Add(c.Mul(c.input(0), c.Float("alpha", 1)), c.Float("beta", 0))}; }
Values ScaleBy(Context& c) { return {c.Mul(c.input(0), c.Float("scale", 1))}; }

template <Function kFunction>
Values ScaledInsideAndOut(Context& c) {
  return {c.Mul(c.Apply(kFunction, {c.Mul(c.input(0), c.Float("beta"))}), c.Float("alpha"))};
}

Values ImageScaler(Context& c) {
  const Value x = c.input(0);
  Require(c.rank(x) == 4, "{} is not a batch of images", ToString(c.type(x)));
  const Value scaled = c.Mul(x, c.Float("scale", 1));
  const std::vector<float> bias = c.FloatList("bias");
  if (bias.empty()) return {scaled};
  c.Equate(c.dim(x, 1), std::ssize(bias), "the bias must have an entry for each channel");
  return {c.Add(scaled, c.Cast(c.Constant(Tensor::Of({std::ssize(bias), 1, 1}, bias)), c.dtype(x)))};
}

Values Crop(Context& c) {
  Value x = c.input(0);
  const Ints border = c.IntList("border");  // left, top, right, bottom
  const Ints kept = c.IntList("scale");     // height, width
  const auto is_size = [](int64_t number) { return number >= 0 && number <= INT32_MAX; };
  Require(c.rank(x) == 4 && border.size() == 4 && (kept.empty() || kept.size() == 2) &&
              std::ranges::all_of(border, is_size) && std::ranges::all_of(kept, is_size),
          "it takes a batch of images, four borders and perhaps two sizes");
  for (const int64_t axis : {2, 3}) {
    const int64_t first = border[3 - axis];
    const Dim size = kept.empty() ? c.dim(x, axis) - first - border[5 - axis] : kept[axis - 2];
    c.RequireAtMost(0, size, "the borders are larger than the image");
    c.RequireAtMost(first + size, c.dim(x, axis), "the crop leaves the image");
    x = c.Slice(x, axis, first, size);
  }
  return {x};
}

Values DynamicSlice(Context& c) {
  return {Standard(c, "Slice", {c.input(0), c.input(1), c.input(2), InputIfAny(c, 3)})};
}

constexpr Row kRetiredRows[] = {
    {"Affine", 1, InF32<Affine>},
    {"Crop", 1, Crop},
    {"DynamicSlice", 1, DynamicSlice},
    {"ImageScaler", 1, InF32<ImageScaler>},
    {"ParametricSoftplus", 1, InF32<ScaledInsideAndOut<Function::kSoftplus>>},
    {"Scale", 1, ScaleBy},
    {"ScaledTanh", 1, InF32<ScaledInsideAndOut<Function::kTanh>>},
};

}  // namespace

Rows RetiredRows() { return kRetiredRows; }

}  // namespace omlite::importer
