// Each instruction's meaning, an element at a time and in double precision.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "omlite/backend/isa/table.h"
#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {
namespace {

using enum isa::Opcode;
using isa::Rounding;

constexpr double kUlp = std::numeric_limits<float>::epsilon();
constexpr double kEndless = std::numeric_limits<double>::infinity();

Expected Near(double value, double ulps) { return {value, std::fabs(value) * ulps * kUlp}; }
double Single(double value) { return static_cast<float>(value); }
double Larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }
double Smaller(double a, double b) { return std::isnan(a) || a < b ? a : b; }

/// A sum whose slack grows with its terms, since their order is free.
struct Sum {
  double value = 0, size = 0;

  void Add(double term) {
    value += term;
    size += std::fabs(term);
  }
  Expected Between(double low = -kEndless, double high = kEndless) const {
    return {Smaller(Larger(value, low), high), 8 * kUlp * size};
  }
};

double Whole(double x, Rounding mode) {
  switch (mode) {
    case Rounding::kRint:
      return std::nearbyint(x);
    case Rounding::kRound:
      return std::round(x);
    case Rounding::kFloor:
      return std::floor(x);
    case Rounding::kCeil:
      return std::ceil(x);
    case Rounding::kTrunc:
      return std::trunc(x);
    default:
      return std::fmod(std::floor(x), 2) != 0 ? std::floor(x) : std::ceil(x);
  }
}

double Converted(double x, DataType type, Rounding mode = Rounding::kRint) {
  if (type == DataType::kBool) return x != 0 ? 1 : 0;
  if (type == DataType::kF32) return Single(x);
  if (IsInteger(type)) {
    const double top = std::ldexp(1, BitsOf(type) - (IsSignedInteger(type) ? 1 : 0));
    return std::isnan(x) ? 0 : std::clamp(Whole(x, mode), IsSignedInteger(type) ? -top : 0, top - 1);
  }
  if (!std::isfinite(x) || x == 0) return x;
  const int digits = type == DataType::kF16 ? 10 : 7;
  const int highest = type == DataType::kF16 ? 15 : 127;
  const double step = std::ldexp(1, std::max(std::ilogb(x), 1 - highest) - digits);
  const double rounded = Whole(x / step, mode) * step;
  const double largest = std::ldexp(2 - std::ldexp(1, -digits), highest);
  if (std::fabs(rounded) <= largest) return rounded;
  const bool stays = mode == Rounding::kTrunc || mode == Rounding::kOdd ||
                     mode == (x > 0 ? Rounding::kFloor : Rounding::kCeil);
  return std::copysign(stays ? largest : kEndless, x);
}

double Wrapped(double x, DataType type) {
  const double count = std::ldexp(1, BitsOf(type));
  const double rest = x - (count * std::floor(x / count));
  return IsSignedInteger(type) && rest >= count / 2 ? rest - count : rest;
}

class Meaning {
 public:
  explicit Meaning(const Example& example)
      : opcode_(example.opcode),
        tiles_(example.tiles),
        arguments_(example.arguments),
        dst_(example.tiles[0]) {}

  Expected At(int64_t r, int64_t c) const {
    switch (InfoOf(opcode_).family) {
      case isa::Family::kElementwise:
        if (opcode_ == kTAffine) return {Affine(r, c)};
        return Elementwise(Source(1, r, c), Source(2, r, c), Source(3, r, c));
      case isa::Family::kReduce:
        return Reduction(r, c);
      case isa::Family::kMatrix:
        if (opcode_ == kTPackBytes) return {PackedBytes(r, c)};
        if (opcode_ == kTUnpack) return {BlockWeight(tiles_[1], r, c).value};
        if (opcode_ == kTMatMulBlocks) return BlockProduct(r, c);
        if (opcode_ == kTMatMulBytes) return {ByteProduct(r, c)};
        return opcode_ == kTMatMulWinograd ? WinogradProduct(r, c) : MatrixProduct(r, c);
      case isa::Family::kWindow:
        if (opcode_ == kTWinogradRisk) return {IsRiskyForWinograd() ? 1.0 : 0.0};
        return opcode_ == kTWinogradIn    ? WinogradIn(r, c)
               : opcode_ == kTWinogradOut ? WinogradOut(r, c)
                                          : Slide(r, c);
      case isa::Family::kIrregular:
        return {Irregular(r, c)};
      default:
        return {Copied(r, c)};
    }
  }

 private:
  double Source(size_t tile, int64_t r, int64_t c) const {
    return tile < tiles_.size() && tiles_[tile].present() ? tiles_[tile].at(r, c) : 0;
  }
  double Real(size_t argument) const {
    return std::bit_cast<float>(static_cast<uint32_t>(arguments_[argument]));
  }
  Expected Bounded(const Sum& sum) const {
    return sum.Between(Real(arguments_.size() - 2), Real(arguments_.size() - 1));
  }
  int64_t IndexAt(int64_t r, int64_t c, int64_t size) const {
    return (static_cast<int64_t>(Source(2, r, c)) + size) % size;
  }

  double Bits(double a, double b) const {
    const auto x = static_cast<int64_t>(a);
    const auto y = static_cast<int64_t>(b);
    const double factor = std::ldexp(1, static_cast<int>(b < 0 ? 40 : std::min(b, 40.0)));
    if (opcode_ == kTShl) return a * factor;
    if (opcode_ == kTShr) return std::floor(a / factor);
    return static_cast<double>(opcode_ == kTAnd   ? x & y
                               : opcode_ == kTOr  ? x | y
                               : opcode_ == kTXor ? x ^ y
                                                  : -x - 1);
  }

  /// Exact for operands of up to 53 bits whose result, or its low 32 bits for narrower types, has as few.
  int64_t Operated(double a, double b) const {
    const auto x = static_cast<int64_t>(a);
    const auto y = static_cast<int64_t>(b);
    const int64_t rest = y == 0 ? 0 : x % y;
    switch (static_cast<isa::Operation>(arguments_[0])) {
        // clang-format off
      case isa::Operation::kAdd: return x + y;
      case isa::Operation::kSub: return x - y;
      case isa::Operation::kMul: return x * y;
      case isa::Operation::kDiv: return y == 0 ? 0 : x / y;
      case isa::Operation::kRem: return y == 0 ? 0 : (rest + y) % y;
      case isa::Operation::kFmod: return rest;
      case isa::Operation::kMin: return std::min(x, y);
      case isa::Operation::kMax: return std::max(x, y);
      case isa::Operation::kAnd: return x & y;
      case isa::Operation::kOr: return x | y;
      default: return x ^ y;
        // clang-format on
    }
  }

  double Stored(int64_t x) const {
    if (dst_.dtype == DataType::kBool) return x != 0 ? 1 : 0;
    if (dst_.dtype == DataType::kI64) return static_cast<double>(x);
    return Wrapped(static_cast<double>(x % (int64_t{1} << 32)), dst_.dtype);
  }

  double Cast(double a) const {
    if (!IsInteger(dst_.dtype)) return Converted(a, dst_.dtype);
    if (tiles_[1].dtype != DataType::kF32) return Stored(static_cast<int64_t>(a));
    if (dst_.dtype == DataType::kI64) return Converted(a, dst_.dtype, Rounding::kTrunc);
    return Wrapped(Converted(a, DataType::kI32, Rounding::kTrunc), dst_.dtype);
  }

  Expected Elementwise(double a, double b, double c) const {
    switch (opcode_) {
        // clang-format off
      case kTAdd: return {a + b};
      case kTSub: return {a - b};
      case kTMul: return {a * b};
      case kTDiv: return {a / b};
      case kTMin: return {Smaller(a, b)};
      case kTMax: return {Larger(a, b)};
      case kTPRelu: return {a < 0 ? a * b : a};
      case kTAbs: return {std::fabs(a)};
      case kTNeg: return {-a};
      case kTRelu: return {Larger(a, 0)};
      case kTExp: return Near(std::exp(a), 4);
      case kTLog: return Near(std::log(a), 4);
      case kTSqrt: return {std::sqrt(a)};
      case kTRecip: return {1 / a};
      case kTWholeCmp:
      case kTCmp: return {(arguments_[0] != 1 && a == b) || (arguments_[0] != 0 && a < b) ? 1.0 : 0.0};
      case kTWholeSel:
      case kTSel: return {a != 0 ? b : c};
      case kTCvt: return {Converted(a, dst_.dtype)};
      case kTRem: return {std::fmod(a, b) + (std::fmod(a, b) * b < 0 ? b : 0)};
      case kTFmod: return {std::fmod(a, b)};
      case kTPow: return Near(std::pow(a, b), 4);
      case kTRsqrt: return Near(1 / std::sqrt(a), 2);
      case kTAddC: return {Single(a + b) + c};
      case kTSubC: return {Single(a - b) + c};
      case kTExpDif: return Near(std::exp(Single(a - b)), 4);
      case kTQuant: return {Converted(std::nearbyint(Single(a / b)) + c, dst_.dtype)};
      case kTDequant: return {Single(Single(a) - c) * b};
      case kTClamp: return {Smaller(Larger(a, Real(0)), Real(1))};
      case kTErf: return Near(std::erf(a), 5);
      case kTTanh: return Near(std::tanh(a), 5);
      case kTSigmoid: return Near(1 / (1 + std::exp(-a)), 5);
      case kTSilu: return {a / (1 + std::exp(-a)), (5 * kUlp * std::fabs(a / (1 + std::exp(-a)))) + 1e-35};
      case kTGelu: return {a / 2 * (1 + std::erf(a / std::numbers::sqrt2)), 4 * kUlp * std::fabs(a > 0 ? a : std::max(a, -6.0))};
      case kTExpm1: return Near(std::expm1(a), 4);
      case kTSin: return Near(std::sin(a), 4);
      case kTCos: return Near(std::cos(a), 4);
      case kTTan: return Near(std::tan(a), 4);
      case kTAsin: return Near(std::asin(a), 4);
      case kTAcos: return Near(std::acos(a), 4);
      case kTAtan: return Near(std::atan(a), 4);
      case kTSinh: return Near(std::sinh(a), 4);
      case kTCosh: return Near(std::cosh(a), 4);
      case kTAsinh: return Near(std::asinh(a), 4);
      case kTAcosh: return Near(std::acosh(a), 4);
      case kTAtanh: return Near(std::atanh(a), 4);
      case kTSoftplus: return Near(a > 50 ? a : std::log1p(std::exp(a)), 5);
      case kTWhole: return {Stored(Operated(a, b))};
      case kTCast: return {Cast(a)};
      case kTAxpy:
      case kTFma: return {(a * b) + c, (std::fabs(a * b) + std::fabs(c)) * kUlp};
      // clang-format on
      case kTCvtRound: {
        const auto mode = static_cast<Rounding>(arguments_[0]);
        return {dst_.dtype == DataType::kF32 ? Whole(a, mode) : Converted(a, dst_.dtype, mode)};
      }
      default:
        return {Wrapped(Bits(a, b), dst_.dtype)};
    }
  }

  double Affine(int64_t r, int64_t c) const {
    const double scaled = Single(Single(Single(Source(1, r, c)) * Source(2, r, c)) + Source(3, r, c));
    const double sum = Single(scaled + Single(Single(Source(4, r, c)) * Real(0)));
    const double bounded = std::min(sum > Real(2) ? sum : Real(2), Real(3));
    return Converted(
        IsInteger(dst_.dtype) ? std::nearbyint(bounded) + static_cast<double>(arguments_[1]) : bounded,
        dst_.dtype);
  }

  std::vector<double> Line(int64_t r, int64_t c) const {
    const ExampleTile& a = tiles_[1];
    const bool is_column = InfoOf(opcode_).shapes == isa::ShapeRule::kColReduce;
    std::vector<double> line(is_column ? a.rows : a.cols);
    for (int64_t at = 0; at < std::ssize(line); ++at) line[at] = is_column ? a.at(at, c) : a.at(r, at);
    return line;
  }

  Expected Reduction(int64_t r, int64_t c) const {
    const std::vector<double> line = Line(r, c);
    const auto count = static_cast<double>(line.size());
    const double largest = std::accumulate(line.begin(), line.end(), -kEndless, Larger);
    const double smallest = std::accumulate(line.begin(), line.end(), kEndless, Smaller);
    const auto place_of = [&](double x) {
      return static_cast<double>(
          std::ranges::find_if(line, [&](double y) { return y == x || std::isnan(y); }) - line.begin());
    };
    Sum sum;
    const bool sums_powers = opcode_ == kTRowSoftmax || opcode_ == kTRowLogSoftmax;
    for (const double x : line) sum.Add(sums_powers ? std::exp(x - largest) : x);
    if (opcode_ == kTRowLogSoftmax) {
      const double value = line[c] - largest - std::log(sum.value);
      return {value, 8 * kUlp * (1 - value)};
    }
    if (opcode_ == kTRowSum || opcode_ == kTColSum) return sum.Between();
    if (opcode_ == kTRowMax || opcode_ == kTColMax) return {largest};
    if (opcode_ == kTRowMin || opcode_ == kTColMin) return {smallest};
    if (opcode_ == kTRowArgMax || opcode_ == kTColArgMax) return {place_of(largest)};
    if (opcode_ == kTRowArgMin || opcode_ == kTColArgMin) return {place_of(smallest)};
    if (opcode_ == kTRowSoftmax) return Near(std::exp(line[c] - largest) / sum.value, 16);
    if (opcode_ != kTRowLayerNorm)
      return Near(std::accumulate(line.begin(), line.end(), 1.0, std::multiplies()), count);
    double squares = 0;
    for (const double x : line) squares += std::pow(x - (sum.value / count), 2);
    const double factor = Source(2, 0, c) / std::sqrt((squares / count) + Real(0));
    Sum terms;
    for (const double term : {line[c] * factor, -sum.value / count * factor, Source(3, 0, c)})
      terms.Add(term);
    terms.size += sum.size / count * std::fabs(factor);
    return terms.Between();
  }

  std::optional<double> Pixel(int64_t width, int64_t y, int64_t x, int64_t channel) const {
    if (y < 0 || x < 0 || x >= width || y >= tiles_[1].rows / width) return std::nullopt;
    return tiles_[1].at((y * width) + x, channel);
  }

  std::optional<double> Tap(int64_t r, int64_t tap, int64_t channel) const {
    const auto w = isa::WindowArguments::From(arguments_.data());
    const int64_t pixel = w.first_pixel + r;
    return Pixel(
        w.in_width, (pixel / w.out_width * w.stride_h) + (tap / w.kernel_w * w.dilation_h) - w.pad_top,
        (pixel % w.out_width * w.stride_w) + (tap % w.kernel_w * w.dilation_w) - w.pad_left, channel);
  }

  double WindowColumn(int64_t r, int64_t column) const {
    return Tap(r, column / tiles_[1].cols, column % tiles_[1].cols).value_or(0);
  }

  Expected MatrixProduct(int64_t r, int64_t c) const {
    Sum sum;
    sum.Add(Source(3, 0, c));
    sum.Add(Source(4, r, c));
    for (int64_t k = 0; k < tiles_[2].rows; ++k) {
      const double a = opcode_ == kTMatMul ? Source(1, r, k) : WindowColumn(r, k);
      const double b = Source(2, k, c);
      sum.Add(opcode_ != kTMatMulPairs ? a * b
                                       : (Wrapped(a, DataType::kI16) * Wrapped(b, DataType::kI8)) +
                                             (std::floor(a / 65536) * std::floor(b / 256)));
    }
    return dst_.dtype == DataType::kI32 ? Expected{Wrapped(sum.value, dst_.dtype)} : Bounded(sum);
  }

  /// Its slack is the size of the terms that an instruction may make it of.
  Expected BlockWeight(const ExampleTile& b, int64_t k, int64_t c) const {
    const int64_t bits = arguments_[0];
    const int64_t rows = arguments_[1];
    const auto field = [&](int64_t bit, int64_t width) {
      const auto word = static_cast<uint64_t>(Wrapped(b.at(c / 16, bit / 32), DataType::kU32));
      return static_cast<uint32_t>((word >> static_cast<uint64_t>(bit % 32)) %
                                   (uint64_t{1} << static_cast<uint64_t>(width)));
    };
    const int64_t column = c % 16;
    if (bits == 16) return {DecodeNarrowFloat(DataType::kF16, field(((k * 16) + column) * 16, 16))};
    const int64_t header = 16 * (arguments_[2] != 0 ? 40 : 32);
    const int64_t block = k / rows * (header + (rows * 16 * bits));
    const int64_t row = k % rows;
    const int64_t bit = block + header + (((row * bits / 32 * 16) + column) * 32) + (row % 4 * 8);
    const double level =
        bits == 8 ? Wrapped(field(bit, 8), DataType::kI8) : field(bit + (row % 8 / 4 * 4), 4) - 8.0;
    const double zero =
        arguments_[2] != 0 ? Wrapped(field(block + ((64 + column) * 8), 8), DataType::kI8) : 0;
    const double scale = std::bit_cast<float>(field(block + (column * 32), 32));
    return {Single((level - zero) * scale), bits == 4 ? (level + 8) * std::fabs(scale) : 0};
  }

  double RoundedToByte(int64_t r, int64_t k) const {
    const int64_t rows = arguments_[1];
    double largest = 0;
    for (int64_t at = k / rows * rows; at < std::min(tiles_[1].cols, (k / rows + 1) * rows); ++at)
      largest = Larger(largest, std::fabs(Source(1, r, at)));
    return largest == 0 ? 0 : std::nearbyint(Single(Source(1, r, k) * Single(127 / largest))) * largest / 127;
  }

  Expected BlockProduct(int64_t r, int64_t c) const {
    Sum sum;
    sum.Add(Source(3, 0, c));
    sum.Add(Source(4, r, c));
    for (int64_t k = 0; k < tiles_[1].cols; ++k) {
      const double a = arguments_[3] != 0 ? RoundedToByte(r, k) : Source(1, r, k);
      const Expected weight = BlockWeight(tiles_[2], k, c);
      sum.Add(a * weight.value);
      sum.size += std::fabs(a) * weight.slack;
    }
    return Bounded(sum);
  }

  double PackedBytes(int64_t r, int64_t c) const {
    const bool is_total = r == dst_.rows - 1;
    double sum = 0;
    for (int64_t k = 0; k < tiles_[1].rows; ++k) {
      if (is_total) sum += Wrapped(Source(1, k, c), DataType::kI8);
      if (k / 4 == r) sum += std::ldexp(Wrapped(Source(1, k, c), DataType::kU8), static_cast<int>(k % 4 * 8));
    }
    return Wrapped(sum, DataType::kI32);
  }

  double ByteProduct(int64_t r, int64_t c) const {
    const int64_t channels = tiles_[1].cols;
    const auto zero = static_cast<double>(arguments_[isa::WindowArguments::kCount]);
    double sum = Source(3, 0, c) + Source(4, r, c);
    for (int64_t k = 0; k < arguments_[2] * arguments_[3] * channels; ++k) {
      const double weight = std::floor(std::ldexp(Source(2, k / 4, c), static_cast<int>(k % 4 * -8)));
      sum += (Tap(r, k / channels, k % channels).value_or(zero) - zero) * Wrapped(weight, DataType::kI8);
    }
    return Wrapped(sum, DataType::kI32);
  }

  Expected Slide(int64_t r, int64_t c) const {
    Sum sum;
    double largest = -kEndless;
    for (int64_t tap = 0; tap < arguments_[2] * arguments_[3]; ++tap) {
      const auto value = Tap(r, tap, c);
      if (!value) continue;
      largest = Larger(largest, *value);
      sum.Add(opcode_ == kTWindowMul ? *value * Source(2, tap, c) : *value);
    }
    sum.Add(Source(3, 0, c));
    return opcode_ == kTWindowMax ? Expected{largest} : opcode_ == kTWindowSum ? sum.Between() : Bounded(sum);
  }

  // The matrices are those of Lavin and Gray's F(2, 3) and F(4, 3).
  Expected WinogradIn(int64_t r, int64_t c) const {
    static constexpr int kSmall[4][6] = {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, 1, 0, -1}};
    static constexpr int kLarge[6][6] = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
                                         {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
    const int64_t size = arguments_[0];
    const int64_t side = size + 2;
    const auto* weights = size == 2 ? kSmall : kLarge;
    const int64_t square = arguments_[5] + (r / (side * side));
    const int64_t top = (square / arguments_[2] * size) - arguments_[3];
    const int64_t left = (square % arguments_[2] * size) - arguments_[4];
    Sum sum;
    for (int64_t point = 0; point < side * side; ++point) {
      const double value = Pixel(arguments_[1], top + (point / side), left + (point % side), c).value_or(0);
      const int weight = weights[r / side % side][point / side] * weights[r % side][point % side];
      sum.Add(weight * value);
    }
    return sum.Between();
  }

  Expected WinogradOut(int64_t r, int64_t c) const {
    static constexpr int kSmall[2][6] = {{1, 1, 1, 0}, {0, 1, -1, -1}};
    static constexpr int kLarge[4][6] = {
        {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}};
    const int64_t size = arguments_[0];
    const int64_t side = size + 2;
    const auto* weights = size == 2 ? kSmall : kLarge;
    const int64_t y = r / arguments_[1];
    const int64_t x = r % arguments_[1];
    const int64_t first =
        ((y / size * ((arguments_[1] + size - 1) / size)) + (x / size) - arguments_[2]) * side * side;
    if (first < 0 || first >= tiles_[1].rows) return {dst_.at(r, c)};
    Sum sum;
    sum.Add(Source(2, 0, c));
    sum.Add(Source(3, r, c));
    for (int64_t point = 0; point < side * side; ++point) {
      const int weight = weights[y % size][point / side] * weights[x % size][point % side];
      sum.Add(weight * Source(1, first + point, c));
    }
    return Bounded(sum);
  }

  Expected WinogradProduct(int64_t r, int64_t c) const {
    // In 24ths.
    static constexpr int kSmall[4][3] = {{24, 0, 0}, {12, 12, 12}, {12, -12, 12}, {0, 0, 24}};
    static constexpr int kLarge[6][3] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                         {1, 2, 4}, {1, -2, 4},   {0, 0, 24}};
    const int64_t side = arguments_[0] + 2;
    const auto* shares = side == 4 ? kSmall : kLarge;
    const int64_t channels = tiles_[1].cols;
    Sum sum;
    for (int64_t k = 0; k < 9 * channels; ++k) {
      const int share = shares[r / side % side][k / channels / 3] * shares[r % side][k / channels % 3];
      sum.Add(share * Source(1, r, k % channels) * Source(2, k, c) / (24 * 24));
    }
    return sum.Between();
  }

  /// The largest magnitude in the square of the image that starts under output pixel (y, x).
  double LargestInSquare(int64_t y, int64_t x, int64_t side) const {
    double largest = 0;
    for (int64_t point = 0; point < side * side; ++point) {
      for (int64_t channel = 0; channel < tiles_[1].cols; ++channel) {
        const auto value = Pixel(arguments_[1], y + (point / side) - arguments_[3],
                                 x + (point % side) - arguments_[4], channel);
        largest = Larger(largest, std::fabs(value.value_or(0)));
      }
    }
    return largest;
  }

  bool IsRiskyForWinograd() const {
    const int64_t size = arguments_[0];
    for (int64_t y = 0; y < arguments_[5]; ++y) {
      for (int64_t x = 0; x < arguments_[2]; ++x) {
        const double largest = LargestInSquare(y - (y % size), x - (x % size), size + 2);
        if (!(largest < 0x1p60) || largest > 16 * LargestInSquare(y, x, 3)) return true;
      }
    }
    return false;
  }

  double Sorted(int64_t r, int64_t c) const {
    const std::vector<double> line = Line(r, c);
    std::vector<int64_t> order(line.size());
    std::iota(order.begin(), order.end(), 0);
    const auto key = [&](int64_t at) {
      return std::pair(std::isnan(line[at]), std::isnan(line[at]) ? 0 : line[at]);
    };
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      return arguments_[0] != 0 ? key(b) < key(a) : key(a) < key(b);
    });
    return opcode_ == kTSort ? line[order[c]] : static_cast<double>(order[c]);
  }

  double Irregular(int64_t r, int64_t c) const {
    if (opcode_ == kTNonFinite)
      return std::ranges::all_of(tiles_[1].values, [](double x) { return std::isfinite(x); }) ? 0 : 1;
    if (opcode_ == kTGather) return Source(1, r, IndexAt(r, c, tiles_[1].cols));
    if (opcode_ == kTIota)
      return Wrapped(static_cast<double>(arguments_[0] + (r * arguments_[1]) + (c * arguments_[2])),
                     dst_.dtype);
    if (opcode_ == kTTri)
      return (arguments_[1] != 0 ? c >= r + arguments_[0] : c <= r + arguments_[0]) ? 1 : 0;
    if (opcode_ != kTScatter) return Sorted(r, c);
    for (int64_t from = tiles_[1].cols; from-- > 0;) {
      if (IndexAt(r, from, dst_.cols) == c) return Source(1, r, from);
    }
    return 0;
  }

  double Copied(int64_t r, int64_t c) const {
    if (opcode_ == kTImg2Col) return WindowColumn(r, arguments_.back() + c);
    if (opcode_ == kMGather) return Source(1, IndexAt(r, 0, tiles_[1].rows), c);
    if (opcode_ == kTStoreRelu) return Larger(Source(1, r, c), 0);
    if (opcode_ == kTStoreCvt) {
      const double scaled = Single(Single(Source(1, r, c)) * (tiles_[2].present() ? Source(2, r, c) : 1));
      return Converted(arguments_[0] != 0 ? Larger(scaled, 0) : scaled, dst_.dtype);
    }
    if (opcode_ != kMScatter) return Source(1, r, c);
    for (int64_t from = tiles_[1].rows; from-- > 0;) {
      if (IndexAt(from, 0, dst_.rows) == r) return Source(1, from, c);
    }
    return dst_.at(r, c);
  }

  isa::Opcode opcode_;
  const std::vector<ExampleTile>& tiles_;
  const std::vector<int64_t>& arguments_;
  const ExampleTile& dst_;
};

}  // namespace

std::vector<Expected> Reference(const Example& example) {
  const Meaning meaning(example);
  std::vector<Expected> result;
  for (int64_t r = 0; r < example.tiles[0].rows; ++r) {
    for (int64_t c = 0; c < example.tiles[0].cols; ++c) result.push_back(meaning.At(r, c));
  }
  return result;
}

}  // namespace omlite::tools
