// Pack and Unpack: small codes as a stream of bits along one axis.

#include <algorithm>
#include <bit>
#include <numeric>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

/// Codes are the digits of numbers, lowest first, and each number takes `bits` of the stream.
struct CodeGroups {
  int64_t radix = 2;
  Ints place_values;
  int64_t bits = 1;

  int64_t size() const { return std::ssize(place_values); }
  Dim Words(const Dim& codes, int64_t word_bits) const {
    return CeilDiv(CeilDiv(codes, size()) * bits, word_bits);
  }
};

CodeGroups ReadCodeGroups(Context& c) {
  Require(c.Has("bits") != c.Has("radix") && c.Has("radix") == c.Has("group_size"),
          "it takes either bits, or both radix and group_size");
  const int64_t bits = c.Int("bits", 1);
  Require(bits >= 1 && bits <= 8, "bits is {}, but must lie between 1 and 8", bits);
  CodeGroups groups{.radix = c.Int("radix", int64_t{1} << bits)};
  const int64_t size = c.Int("group_size", 1);
  Require(groups.radix >= 2 && groups.radix <= 256 && size >= 1,
          "radix must lie between 2 and 256, and group_size must be positive");
  int64_t numbers = 1;
  while (groups.size() < size) {
    Require(numbers <= INT64_MAX / groups.radix, "{} digits of radix {} do not fit 63 bits", size,
            groups.radix);
    groups.place_values.push_back(numbers);
    numbers *= groups.radix;
  }
  groups.bits = std::bit_width(static_cast<uint64_t>(numbers - 1));
  return groups;
}

DataType UnsignedOfBits(int64_t bits) {
  if (bits <= 8) return DataType::kU8;
  return bits <= 32 ? DataType::kU32 : DataType::kU64;
}

/// Not through doubles, which would round the large ones.
Value ExactIntegers(Builder& b, DataType type, const Shape& shape, const Ints& numbers) {
  return b.Cast(b.Constant(Tensor::Of(shape, numbers)), type);
}

/// The last axis, filled up with zeros, as [runs, length].
Value InRuns(Builder& b, Value x, int64_t length) {
  Dims shape = b.shape(x);
  const Dim size = shape.back();
  shape.back() = CeilDiv(size, length);
  shape.emplace_back(length);
  return b.Reshape(b.Pad(x, -1, 0, RoundUp(size, length) - size), shape);
}

/// The reverse, up to `size` elements.
Value OutOfRuns(Builder& b, Value x, const Dim& size) {
  Dims shape = b.shape(x);
  shape.pop_back();
  shape.back() *= b.dim(x, -1);
  return b.Slice(b.Reshape(x, shape), -1, 0, size);
}

Value SumOfLastAxis(Builder& b, Value x) {
  return b.Squeeze(b.Reduce(ReduceKind::kSum, x, {b.rank(x) - 1}), -1);
}

/// Reads the last axis as a stream of `from` bits to an element, and gives `count` elements of `to` bits.
/// The two kinds of boundary meet at a fixed period, so one small table says which pieces make each result.
Value RegroupBits(Builder& b, Value x, int64_t from, int64_t to, const Dim& count) {
  const int64_t period = std::lcm(from, to);
  const int64_t pieces = CeilDiv(to + from - std::gcd(from, to), from);
  Ints sources;
  Ints down;
  Ints up;
  for (int64_t start = 0; start < period; start += to) {
    for (int64_t source = start / from; source < (start / from) + pieces; ++source) {
      const int64_t offset = (source * from) - start;
      sources.push_back(std::min(source, (period / from) - 1));
      down.push_back(std::max<int64_t>(-offset, 0));
      // A piece that lies past the result's end is shifted out of it.
      up.push_back(std::clamp<int64_t>(offset, 0, to));
    }
  }
  const DataType type = UnsignedOfBits(std::max(from, to));
  const Shape table{period / to, pieces};
  Value parts =
      b.Gather(InRuns(b, b.Cast(x, type), period / from), b.Constant(Tensor::Of(table, sources)), -1);
  parts = b.Apply(Function::kShiftRight, {parts, ExactIntegers(b, type, table, down)});
  parts = b.Apply(Function::kShiftLeft, {parts, ExactIntegers(b, type, table, up)});
  parts = b.Apply(Function::kAnd, {parts, ExactIntegers(b, type, {}, {INT64_MAX >> (63 - to)})});
  return OutOfRuns(b, SumOfLastAxis(b, parts), count);
}

Values PackCodes(Context& c) {
  const CodeGroups groups = ReadCodeGroups(c);
  const DataType word = c.Type("output_type", DataType::kU8);
  Require(c.dtype(c.input(0)) == DataType::kU8 && (word == DataType::kU8 || word == DataType::kU32),
          "it packs u8 into u8 or u32");
  const int64_t axis = c.Int("axis", -1);
  Value x = c.MoveAxis(c.input(0), axis, -1);
  const Dim words = groups.Words(c.dim(x, -1), BitsOf(word));
  if (groups.size() > 1) {
    const DataType type = UnsignedOfBits(groups.bits);
    const Value digits = InRuns(c, c.Cast(x, type), groups.size());
    x = SumOfLastAxis(c, c.Mul(digits, ExactIntegers(c, type, {groups.size()}, groups.place_values)));
  }
  return {c.MoveAxis(c.Cast(RegroupBits(c, x, groups.bits, BitsOf(word), words), word), -1, axis)};
}

Values UnpackCodes(Context& c) {
  constexpr std::string_view kMismatch = "the count does not suit the number of words";
  const CodeGroups groups = ReadCodeGroups(c);
  const DataType word = c.dtype(c.input(0));
  Require(word == DataType::kU8 || word == DataType::kU32, "it unpacks u8 or u32, not {}", Name(word));
  const int64_t axis = c.Int("axis", -1);
  const Value words = c.MoveAxis(c.input(0), axis, -1);
  const Dim numbers = FloorDiv(c.dim(words, -1) * BitsOf(word), groups.bits);
  const Dim count = c.AsSize(c.ToDim(c.input(1), "the count"), numbers * groups.size(), kMismatch);
  c.RequireAtMost(c.dim(words, -1), groups.Words(count, BitsOf(word)), kMismatch);
  Value x = c.Trail(RegroupBits(c, words, BitsOf(word), groups.bits, numbers), 1);
  if (groups.size() > 1) {
    x = c.Div(x, ExactIntegers(c, c.dtype(x), {groups.size()}, groups.place_values));
    x = c.Apply(Function::kMod, {x, groups.radix});
  }
  return {c.MoveAxis(OutOfRuns(c, c.Cast(x, DataType::kU8), count), -1, axis)};
}

constexpr Row kPackingRows[] = {
    {"Pack", 29, PackCodes},
    {"Unpack", 29, UnpackCodes},
};

}  // namespace

Rows PackingRows() { return kPackingRows; }

}  // namespace omlite::importer
