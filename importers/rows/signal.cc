// Fourier transforms as matrix products, and the constant tables of signal processing.

#include <bit>
#include <cmath>
#include <numbers>

#include "omlite/base/limits.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/tables.h"
#include "omlite/ops/nn/conv.h"

namespace omlite::importer {
namespace {

/// A longer transform is split in two if its length has a factor, which keeps the matrices small.
constexpr int64_t kLongestDirectTransform = 1024;
/// A prime cannot be split, and the matrix of the next one would pass kMaxComputedBytes.
constexpr int64_t kLargestPrimeFactor = 5791;

/// A discrete Fourier transform, without any scaling.
struct Fourier {
  int64_t length = 0;
  bool inverse = false;
  int64_t bins = 0;   ///< How many of the results are wanted.
  int64_t parts = 2;  ///< 1 for only their real parts.

  double Angle(int64_t product) const {
    const double turns = static_cast<double>(product % length) / static_cast<double>(length);
    return (inverse ? 2 : -2) * std::numbers::pi * turns;
  }
};

/// [samples, their parts, bins * parts].
Value FourierMatrix(Builder& b, DataType type, const Fourier& fourier, int64_t samples,
                    int64_t sample_parts) {
  const int64_t columns = fourier.bins * fourier.parts;
  return Tabulate(b, type, {samples, sample_parts, columns}, [&](int64_t i) {
    const int64_t row = i / columns;
    const int64_t column = i % columns;
    const double angle = fourier.Angle((row / sample_parts) * (column / fourier.parts));
    const bool from_imaginary = row % sample_parts == 1;
    const bool to_imaginary = column % fourier.parts == 1;
    return from_imaginary == to_imaginary ? std::cos(angle)
           : to_imaginary                 ? std::sin(angle)
                                          : -std::sin(angle);
  });
}

/// The largest factor of `length` up to its square root.
int64_t BalancedFactor(int64_t length) {
  auto factor = static_cast<int64_t>(std::sqrt(static_cast<double>(length)));
  while (length % factor != 0) --factor;
  return factor;
}

/// x[signals, samples, parts] gives [signals, bins, parts]. Missing samples are zeros.
Value Transform(Builder& b, Value x, const Fourier& fourier) {
  const Dim signals = b.dim(x, 0);
  const int64_t samples = b.dim(x, 1).value();
  const int64_t parts = b.dim(x, 2).value();
  const int64_t n1 = fourier.length > kLongestDirectTransform ? BalancedFactor(fourier.length) : 1;
  if (n1 == 1) {
    const Value matrix = FourierMatrix(b, b.dtype(x), fourier, samples, parts);
    const Value y = b.MatMul(b.Reshape(x, {signals, samples * parts}),
                             b.Reshape(matrix, {samples * parts, b.dim(matrix, 2)}));
    return b.Reshape(y, {signals, fourier.bins, fourier.parts});
  }
  // Cooley and Tukey: transform the columns of an n1 x n2 matrix, turn each result, then transform the rows.
  const int64_t n2 = fourier.length / n1;
  x = b.MoveAxis(b.Reshape(b.Pad(x, 1, 0, fourier.length - samples), {signals, n1, n2, parts}), 2, 1);
  x = b.Reshape(Transform(b, b.Reshape(x, {signals * n2, n1, parts}), {n1, fourier.inverse, n1}),
                {signals, n2, n1, 2});
  const auto angle = [&](int64_t i) { return fourier.Angle((i / n1) * (i % n1)); };
  const Value cos = Tabulate(b, b.dtype(x), {n2, n1}, [&](int64_t i) { return std::cos(angle(i)); });
  const Value sin = Tabulate(b, b.dtype(x), {n2, n1}, [&](int64_t i) { return std::sin(angle(i)); });
  const Value real = b.Pick(x, 3, 0);
  const Value imaginary = b.Pick(x, 3, 1);
  x = b.Stack(
      {b.Sub(b.Mul(real, cos), b.Mul(imaginary, sin)), b.Add(b.Mul(real, sin), b.Mul(imaginary, cos))}, 3);
  x = Transform(b, b.Reshape(b.MoveAxis(x, 2, 1), {signals * n1, n2, 2}),
                {n2, fourier.inverse, n2, fourier.parts});
  x = b.MoveAxis(b.Reshape(x, {signals, n1, n2, fourier.parts}), 2, 1);
  return b.Slice(b.Reshape(x, {signals, fourier.length, fourier.parts}), 1, 0, fourier.bins);
}

void RequireSignal(const Builder& b, Value x) {
  Require(IsFloat(b.dtype(x)) && b.rank(x) >= 2 && (b.dim(x, -1) == 1 || b.dim(x, -1) == 2),
          "the signal {} must hold floats, with a last axis of 1 for real or 2 for complex",
          ToString(b.type(x)));
}

int64_t RequireLength(int64_t length, std::string_view what) {
  Require(length > 0 && length <= kMaxComputedBytes, "{} must lie between 1 and {}, but is {}", what,
          kMaxComputedBytes, length);
  return length;
}

int64_t RequireTransformLength(int64_t length, std::string_view what) {
  int64_t rest = RequireLength(length, what);
  for (int64_t factor = 2; factor <= std::min(rest, kLargestPrimeFactor); ++factor)
    while (rest % factor == 0) rest /= factor;
  if (rest > 1) {
    Refuse(Code::kLimitExceeded,
           "the length {} has a prime factor over the limit of {}; pad the signal to a length such as {}",
           length, kLargestPrimeFactor, std::bit_ceil(static_cast<uint64_t>(length)));
  }
  return length;
}

Values Dft(Context& c) {
  Value x = c.Widen(c.input(0));
  RequireSignal(c, x);
  const int64_t stated = c.opset() < 20   ? c.Int("axis", 1)
                         : c.has_input(2) ? c.ToInt(c.input(2), "the axis")
                                          : -2;
  const int64_t axis = Axis(stated, c.rank(x));
  Require(axis < c.rank(x) - 1, "the last axis holds real and imaginary parts, so it cannot be transformed");
  const bool inverse = c.Flag("inverse");
  const bool onesided = c.Flag("onesided");
  const bool to_real = inverse && onesided;
  const Dim usual = to_real ? 2 * (c.dim(x, axis) - 1) : c.dim(x, axis);
  const int64_t length = RequireTransformLength(
      c.Fixed(c.has_input(1) ? c.ToDim(c.input(1), "dft_length") : usual, "dft_length"), "dft_length");
  const int64_t half = (length / 2) + 1;
  const Fourier fourier{length, inverse, onesided && !inverse ? half : length, to_real ? 1 : 2};

  const Dim given = Min(c.dim(x, axis), to_real ? half : length);
  const int64_t samples = given.high();
  x = c.MoveAxis(c.Pad(c.Slice(x, axis, 0, given), axis, 0, samples - given), axis, -2);
  Dims shape = c.shape(x);
  x = c.Reshape(x, {Product(std::span(shape).first(shape.size() - 2)), samples, shape.back()});
  // In half a spectrum, each bin but the first and the middle one also stands for its mirror image.
  if (to_real)
    x = c.Mul(
        x, Tabulate(c, c.dtype(x), {samples, 1}, [&](int64_t bin) { return 2 * bin % length == 0 ? 1 : 2; }));
  const Value y = inverse ? c.Div(Transform(c, x, fourier), length) : Transform(c, x, fourier);
  shape[shape.size() - 2] = fourier.bins;
  shape.back() = fourier.parts;
  return {c.Cast(c.MoveAxis(c.Reshape(y, shape), -2, axis), c.dtype(c.input(0)))};
}

Values Stft(Context& c) {
  Value x = c.Widen(c.input(0));
  if (c.rank(x) == 2) x = c.Unsqueeze(x, 2);
  RequireSignal(c, x);
  Require(c.rank(x) == 3, "the signal {} must have rank 3", ToString(c.type(x)));
  const int64_t step = RequireLength(c.ToInt(c.input(1), "frame_step"), "frame_step");
  const auto window = c.optional_input(2);
  const Dim usual = window ? c.count(*window) : c.dim(x, 1);
  const int64_t length = RequireTransformLength(
      c.Fixed(c.has_input(3) ? c.ToDim(c.input(3), "frame_length") : usual, "frame_length"), "frame_length");
  Require(length <= c.dim(x, 1).high() && (!window || usual == length),
          "frame_length {} does not suit the signal and the window", length);
  c.RequireAtMost(length, c.dim(x, 1), "the signal is shorter than a frame");
  const Fourier fourier{length, false, c.Flag("onesided", true) ? (length / 2) + 1 : length};
  const Dim frames = FloorDiv(c.dim(x, 1) - length, step) + 1;
  const auto windowed = [&](Value v, int64_t trailing) {
    return window ? c.Mul(v, c.Trail(c.Flatten(c.Widen(*window)), trailing)) : v;
  };

  Value y{};
  if (length <= kLongestDirectTransform) {
    const Value matrix = FourierMatrix(c, c.dtype(x), fourier, length, c.dim(x, 2).value());
    y = c.Emit(ops::Conv{{.strides = {step}}}, {x, windowed(matrix, 2)});
  } else {
    const Value samples = c.Gather(x, c.Add(c.Mul(c.Iota(frames, 1), step), c.Iota(length)), 1);
    y = Transform(c, c.Reshape(windowed(samples, 1), {c.dim(x, 0) * frames, length, c.dim(x, 2)}), fourier);
  }
  return {c.Cast(c.Reshape(y, {c.dim(x, 0), frames, fourier.bins, 2}), c.dtype(c.input(0)))};
}

/// a0 - a1 cos(t) + a2 cos(2t), over one turn of t.
Values CosineWindow(Context& c, double a0, double a1, double a2) {
  const int64_t size = c.ToInt(c.input(0), "the size");
  Require(size >= 0, "the size {} is negative", size);
  const auto period = static_cast<double>(c.Flag("periodic", true) ? size : size - 1);
  return {Tabulate(c, c.Type("output_datatype", DataType::kF32), {size}, [&](int64_t i) {
    const double t = period == 0 ? std::numbers::pi : 2 * std::numbers::pi * static_cast<double>(i) / period;
    return a0 - (a1 * std::cos(t)) + (a2 * std::cos(2 * t));
  })};
}

Values BlackmanWindow(Context& c) { return CosineWindow(c, 0.42, 0.5, 0.08); }
Values HannWindow(Context& c) { return CosineWindow(c, 0.5, 0.5, 0); }

Values HammingWindow(Context& c) {
  if (c.opset() < 29) return CosineWindow(c, 25.0 / 46, 21.0 / 46, 0);
  const float alpha = c.Float("alpha", 0.54F);
  return CosineWindow(c, alpha, c.Float("beta", 0.46F), 0);
}

/// Triangles whose corners are evenly spaced in mels, and rounded down to whole bins.
Values MelWeightMatrix(Context& c) {
  const auto count = [&](size_t index, std::string_view what) {
    return RequireLength(c.ToInt(c.input(index), what), what);
  };
  const auto mels = [&](size_t index, std::string_view what) {
    return 2595 * std::log10(1 + (c.ToDouble(c.input(index), what) / 700));
  };
  const int64_t bands = count(0, "num_mel_bins");
  const int64_t length = count(1, "dft_length");
  const auto rate = static_cast<double>(count(2, "sample_rate"));
  const double low = mels(3, "lower_edge_hertz");
  const double step = (mels(4, "upper_edge_hertz") - low) / static_cast<double>(bands + 2);
  Require(low >= 0 && step >= 0, "the edges must be frequencies, the lower one first");
  const auto corner = [&](int64_t index) {
    const double hertz = 700 * (std::pow(10, (low + (static_cast<double>(index) * step)) / 2595) - 1);
    return std::floor(static_cast<double>(length + 1) * hertz / rate);
  };
  return {Tabulate(c, c.Type("output_datatype", DataType::kF32), {(length / 2) + 1, bands}, [&](int64_t i) {
    const int64_t row = i / bands;
    const auto bin = static_cast<double>(row);
    const double peak = corner((i % bands) + 1);
    if (bin == peak) return 1.0;
    const double foot = corner((i % bands) + (bin < peak ? 0 : 2));
    return foot == peak ? 0 : std::max((bin - foot) / (peak - foot), 0.0);
  })};
}

constexpr std::string_view kSizeIsFixed = "size must be known at conversion";

constexpr Row kSignalRows[] = {
    {"BlackmanWindow", 17, BlackmanWindow, kSizeIsFixed},
    {"DFT", 17, Dft,
     "dft_length and axis must be known at conversion; no prime factor of the length over 5,791"},
    {"HammingWindow", 17, HammingWindow, kSizeIsFixed},
    {"HannWindow", 17, HannWindow, kSizeIsFixed},
    {"MelWeightMatrix", 17, MelWeightMatrix, "all inputs must be known at conversion"},
    {"STFT", 17, Stft,
     "frame_step and frame_length must be known at conversion; no prime factor of frame_length over 5,791"},
};

}  // namespace

Rows SignalRows() { return kSignalRows; }

}  // namespace omlite::importer
