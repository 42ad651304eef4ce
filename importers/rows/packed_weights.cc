// DequantizePacked: the block formats of GGUF files. Constant bytes are decoded at conversion.

#include <algorithm>
#include <cmath>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/tables.h"
#include "omlite/ops/tensor/bit_cast.h"

namespace omlite::importer {
namespace {

/// Reads one field from all blocks at once. Every value is [blocks, n], and codes are u8.
class BlockFields : public Builder {
 public:
  BlockFields(const Builder& b, Value blocks) : Builder(b), blocks_(blocks) {}

  Value Bytes(int64_t at, int64_t size) { return Slice(blocks_, 1, at, size); }
  Value SignedBytes(int64_t at, int64_t size) { return Emit(ops::BitCast{DataType::kI8}, {Bytes(at, size)}); }
  Value Half(int64_t at) { return Real(at, DataType::kU16, DataType::kF16); }
  Value Single(int64_t at) { return Real(at, DataType::kU32, DataType::kF32); }

  /// Codes of `bits` each. A run of `run` bytes gives the lowest code of each byte, then the next of each...
  Value Codes(int64_t at, int64_t size, int64_t bits, int64_t run) {
    const Value shifts = Cast(Mul(Iota(8 / bits, 1), bits), DataType::kU8);
    const Value runs = Reshape(Bytes(at, size), {blocks(), size / run, 1, run});
    return Low(Reshape(Apply(Function::kShiftRight, {runs, shifts}), {blocks(), size * 8 / bits}), bits);
  }

  /// The first `digits` base-3 digits of bytes that are fractions of 256, in the order of Codes.
  Value Trits(int64_t at, int64_t size, int64_t digits) {
    const Value powers =
        Tabulate(*this, DataType::kU8, {digits, 1}, [](int64_t i) { return std::pow(3, i); });
    const Value fractions = Reshape(Mul(Unsqueeze(Bytes(at, size), 1), powers), {blocks(), size * digits});
    return Cast(Div(Mul(Cast(fractions, DataType::kI32), 3), 256), DataType::kU8);
  }

  Value Low(Value codes, int64_t bits) { return Apply(Function::kAnd, {codes, (1 << bits) - 1}); }
  Value High(Value codes, int64_t bits) { return Apply(Function::kShiftRight, {codes, 8 - bits}); }
  /// `high` above the `bits` bits of `low`.
  Value Joined(Value low, int64_t bits, Value high) { return Add(low, Mul(high, 1 << bits)); }
  Value Levels(Value codes, int zero) { return Sub(Cast(codes, DataType::kF32), zero); }

  Value LookUp(const std::vector<double>& table, Value codes) {
    return Gather(TableConstant(*this, DataType::kF32, {std::ssize(table)}, table),
                  Cast(codes, DataType::kI32), 0);
  }

  /// Each of `scales`, and of `offsets`, serves an equal share of the levels.
  Value Scaled(Value scales, Value levels, Value offsets = kOmitted) {
    const Dim shares = dim(scales, 1);
    const Value split =
        Reshape(Cast(levels, DataType::kF32), {blocks(), shares, FloorDiv(dim(levels, 1), shares)});
    const Value y = Mul(split, Trail(scales, 1));
    return Reshape(offsets == kOmitted ? y : Add(y, Trail(offsets, 1)), shape(levels));
  }

 private:
  Dim blocks() const { return dim(blocks_, 0); }

  Value Real(int64_t at, DataType word, DataType stored) {
    const Value shifts = Cast(Mul(Iota(SizeOf(word)), 8), word);
    const Value bytes = Apply(Function::kShiftLeft, {Cast(Bytes(at, SizeOf(word)), word), shifts});
    return Widen(Emit(ops::BitCast{stored}, {Reduce(ReduceKind::kSum, bytes, {1})}));
  }

  Value blocks_;
};

Value FiveBitCodes(BlockFields& f, int64_t at) {
  return f.Joined(f.Codes(at + 4, 16, 4, 16), 4, f.Codes(at, 4, 1, 1));
}

Value NonLinearLevels(BlockFields& f, Value codes) {
  return f.LookUp({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113}, codes);
}

/// Twice the values of f4e2m1, with one zero. The formats that use them halve their scales.
Value DoubledFourBitFloats(BlockFields& f, Value codes) {
  return f.LookUp({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}, codes);
}

/// For the formats that start with two halves, and then 6-bit scales and minimums for eight shares.
Value WithSixBitScales(BlockFields& f, Value codes) {
  const auto field = [&](int64_t at, Value late_nibbles) {
    const Value bytes = f.Bytes(at, 4);
    return f.Concat({f.Low(bytes, 6), f.Joined(late_nibbles, 4, f.High(bytes, 2))}, 1);
  };
  const Value scales = f.Scaled(f.Half(0), field(4, f.Low(f.Bytes(12, 4), 4)));
  return f.Scaled(scales, codes, f.Scaled(f.Scale(f.Half(2), -1), field(8, f.High(f.Bytes(12, 4), 4))));
}

Value DecodeQ10(BlockFields& f) { return f.Scaled(f.Half(0), f.LookUp({-1, 1}, f.Codes(2, 16, 1, 1))); }
Value DecodeQ20(BlockFields& f) { return f.Scaled(f.Half(0), f.Levels(f.Codes(2, 16, 2, 1), 1)); }
Value DecodeQ40(BlockFields& f) { return f.Scaled(f.Half(0), f.Levels(f.Codes(2, 16, 4, 16), 8)); }
Value DecodeQ41(BlockFields& f) { return f.Scaled(f.Half(0), f.Codes(4, 16, 4, 16), f.Half(2)); }
Value DecodeQ50(BlockFields& f) { return f.Scaled(f.Half(0), f.Levels(FiveBitCodes(f, 2), 16)); }
Value DecodeQ51(BlockFields& f) { return f.Scaled(f.Half(0), FiveBitCodes(f, 4), f.Half(2)); }
Value DecodeQ80(BlockFields& f) { return f.Scaled(f.Half(0), f.SignedBytes(2, 32)); }
Value DecodeQ81(BlockFields& f) { return f.Scaled(f.Half(0), f.SignedBytes(4, 32)); }
Value DecodeQ8K(BlockFields& f) { return f.Scaled(f.Single(0), f.SignedBytes(4, 256)); }
Value DecodeQ4K(BlockFields& f) { return WithSixBitScales(f, f.Codes(16, 128, 4, 32)); }
Value DecodeIq4Nl(BlockFields& f) { return f.Scaled(f.Half(0), NonLinearLevels(f, f.Codes(2, 16, 4, 16))); }
Value DecodeTq20(BlockFields& f) { return f.Scaled(f.Half(64), f.Levels(f.Codes(0, 64, 2, 32), 1)); }

Value DecodeQ2K(BlockFields& f) {
  const Value scales = f.Scaled(f.Half(80), f.Low(f.Bytes(0, 16), 4));
  const Value offsets = f.Scaled(f.Scale(f.Half(82), -1), f.High(f.Bytes(0, 16), 4));
  return f.Scaled(scales, f.Codes(16, 64, 2, 32), offsets);
}

Value DecodeQ3K(BlockFields& f) {
  const Value steps = f.Levels(f.Joined(f.Codes(96, 8, 4, 8), 4, f.Codes(104, 4, 2, 4)), 32);
  const Value levels = f.Levels(f.Joined(f.Codes(32, 64, 2, 32), 2, f.Codes(0, 32, 1, 32)), 4);
  return f.Scaled(f.Scaled(f.Half(108), steps), levels);
}

Value DecodeQ5K(BlockFields& f) {
  return WithSixBitScales(f, f.Joined(f.Codes(48, 128, 4, 32), 4, f.Codes(16, 32, 1, 32)));
}

Value DecodeQ6K(BlockFields& f) {
  const Value levels = f.Levels(f.Joined(f.Codes(0, 128, 4, 64), 4, f.Codes(128, 64, 2, 32)), 32);
  return f.Scaled(f.Scaled(f.Half(208), f.SignedBytes(192, 16)), levels);
}

Value DecodeIq4Xs(BlockFields& f) {
  const Value steps = f.Levels(f.Joined(f.Codes(4, 4, 4, 1), 4, f.Codes(2, 2, 2, 1)), 32);
  return f.Scaled(f.Scaled(f.Half(0), steps), NonLinearLevels(f, f.Codes(8, 128, 4, 16)));
}

Value DecodeTq10(BlockFields& f) {
  const Value codes = f.Concat({f.Trits(0, 32, 5), f.Trits(32, 16, 5), f.Trits(48, 4, 4)}, 1);
  return f.Scaled(f.Half(52), f.Levels(codes, 1));
}

Value DecodeMxFp4(BlockFields& f) {
  std::vector<double> scales(256);
  for (int code = 0; code < 256; ++code) scales[code] = std::ldexp(0.5, code - 127);
  return f.Scaled(f.LookUp(scales, f.Bytes(0, 1)), DoubledFourBitFloats(f, f.Codes(1, 16, 4, 16)));
}

/// A scale is an f8e4m3 whose sign is ignored, and in which the code 127 means 0.
Value DecodeNvFp4(BlockFields& f) {
  std::vector<double> scales(256);
  for (int code = 0; code < 256; ++code) {
    const int exponent = (code >> 3) & 15;
    const int significand = (code & 7) + (exponent > 0 ? 8 : 0);
    scales[code] = code == 127 ? 0 : std::ldexp(significand, std::max(exponent, 1) - 11);
  }
  return f.Scaled(f.LookUp(scales, f.Bytes(0, 4)), DoubledFourBitFloats(f, f.Codes(4, 32, 4, 8)));
}

struct BlockFormat {
  std::string_view name;
  int64_t elements;
  int64_t bytes;
  Value (*decode)(BlockFields& f);
};

constexpr BlockFormat kBlockFormats[] = {
    {"gguf:iq4_nl", 32, 18, DecodeIq4Nl}, {"gguf:iq4_xs", 256, 136, DecodeIq4Xs},
    {"gguf:mxfp4", 32, 17, DecodeMxFp4},  {"gguf:nvfp4", 64, 36, DecodeNvFp4},
    {"gguf:q1_0", 128, 18, DecodeQ10},    {"gguf:q2_0", 64, 18, DecodeQ20},
    {"gguf:q2_k", 256, 84, DecodeQ2K},    {"gguf:q3_k", 256, 110, DecodeQ3K},
    {"gguf:q4_0", 32, 18, DecodeQ40},     {"gguf:q4_1", 32, 20, DecodeQ41},
    {"gguf:q4_k", 256, 144, DecodeQ4K},   {"gguf:q5_0", 32, 22, DecodeQ50},
    {"gguf:q5_1", 32, 24, DecodeQ51},     {"gguf:q5_k", 256, 176, DecodeQ5K},
    {"gguf:q6_k", 256, 210, DecodeQ6K},   {"gguf:q8_0", 32, 34, DecodeQ80},
    {"gguf:q8_1", 32, 36, DecodeQ81},     {"gguf:q8_k", 256, 292, DecodeQ8K},
    {"gguf:tq1_0", 256, 54, DecodeTq10},  {"gguf:tq2_0", 256, 66, DecodeTq20},
};

Values DequantizePacked(Context& c) {
  const std::string name = c.String("format");
  const auto* format = std::ranges::find(kBlockFormats, name, &BlockFormat::name);
  if (format == std::end(kBlockFormats)) {
    Unsupported(
        "the format {} is not supported; quantize the weights to another, such as gguf:q2_k or gguf:q3_k",
        Quote(name));
  }
  const TensorType result{c.Type("output_dtype", DataType::kF32), c.IntList("shape")};
  OrRefuse(Validate(result));
  Require(IsFloat(result.dtype) && BitsOf(result.dtype) >= 16, "it cannot give {}", Name(result.dtype));
  Require(!result.shape.empty() && result.shape.back() % format->elements == 0,
          "the rows of {} are not whole blocks of {}", ToString(result), format->elements);
  Require(c.dtype(c.input(0)) == DataType::kU8, "the input is {}, not u8", Name(c.dtype(c.input(0))));
  const int64_t blocks = result.count() / format->elements;
  const Value bytes = c.Conform(c.input(0), {blocks * format->bytes}, "the input");
  BlockFields fields(c, c.Reshape(bytes, {blocks, format->bytes}));
  return {c.Cast(c.Reshape(format->decode(fields), result.shape), result.dtype)};
}

constexpr Row kPackedWeightRows[] = {
    {"DequantizePacked", 29, DequantizePacked, "Not the formats with codebooks: iq1, iq2 and iq3."},
};

}  // namespace

Rows PackedWeightRows() { return kPackedWeightRows; }

}  // namespace omlite::importer
