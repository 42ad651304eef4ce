// Weights of 2, 4 or 8 bits with a scale for each block. A byte holds its first element in its lowest bits.

#include <algorithm>
#include <array>
#include <bit>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/standard.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::importer {
namespace {

int64_t ReadBits(Context& c) {
  const int64_t bits = c.Int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    Unsupported("the attribute 'bits' is {}, which is none of 2, 4, 8", bits);
  return bits;
}

DataType LevelType(int64_t bits) {
  return bits == 2 ? DataType::kU2 : bits == 4 ? DataType::kU4 : DataType::kU8;
}

Value DequantizeBlocks(Context& c, Value levels, Value scales, Value zeros, int64_t axis, int64_t block) {
  return Standard(c, "DequantizeLinear", {levels, scales, zeros}, {{"axis", axis}, {"block_size", block}});
}

/// MatMulNBits, as the product with a blocked DequantizeLinear, whose weights stay small.
class PackedProduct {
 public:
  explicit PackedProduct(Context& c)
      : c_(c), depth_(c.Int("K")), columns_(c.Int("N")), bits_(ReadBits(c)), block_(c.Int("block_size")) {
    Require(depth_ > 0 && columns_ > 0, "K and N must be positive");
    Require(block_ >= 16 && std::has_single_bit(static_cast<uint64_t>(block_)),
            "block_size is {}, but must be a power of 2 from 16 on", block_);
    blocks_ = ((depth_ - 1) / block_) + 1;
    RefuseUnless(c, "weight_prepacked", 0);
  }

  Value Run() {
    Dims shape = c_.shape(c_.input(0));
    Require(!shape.empty(), "A is a scalar");
    shape.back() = depth_;
    Value a = c_.Conform(c_.input(0), shape, "A");
    shape.back() = columns_;
    if (c_.count(c_.input(1)) == 0) return c_.Full(c_.dtype(a), shape, 0);

    Value levels = Columns(1, "B", depth_, Times(blocks_, block_ / 8 * bits_));
    Value scales = PerBlock(2);
    const bool real_zeros = c_.has_input(3) && IsFloat(c_.dtype(c_.input(3)));
    const double middle = 1 << (bits_ - 1);
    Value zeros = c_.has_input(3) && !real_zeros
                      ? Columns(3, "zero_points", blocks_, ((blocks_ * bits_) + 7) / 8)
                      : Known(c_.Full(LevelType(bits_), {blocks_, columns_}, middle));
    Value offsets = real_zeros ? c_.Mul(c_.Sub(middle, PerBlock(3)), scales) : kOmitted;
    if (c_.has_input(4)) Regroup(a, levels, {&scales, &zeros, &offsets});

    constexpr int64_t kByteAccuracy = 4;
    const ops::MatMul product{.may_round = c_.Int("accuracy_level", 0) == kByteAccuracy};
    const Value weights = DequantizeBlocks(c_, levels, scales, zeros, 0, block_);
    const Value y = c_.Reshape(c_.Emit(product, {c_.rank(a) == 1 ? c_.Unsqueeze(a, 0) : a, weights}), shape);
    // A zero point between levels adds the same to each weight of its block.
    return real_zeros ? c_.Add(y, c_.MatMul(BlockSums(a), offsets)) : y;
  }

 private:
  Value Known(Value x) { return c_.IsConstant(x) ? c_.Constant(c_.Evaluate(x, "a weight")) : x; }

  /// Input `index`, which has `bytes` for each column, as [count, columns].
  Value Columns(size_t index, std::string_view name, int64_t count, int64_t bytes) {
    const Tensor packed = c_.Evaluate(c_.input(index), name);
    Require(packed.dtype() == DataType::kU8 && packed.type().count() == Times(columns_, bytes),
            "{} is {}, but must have {} bytes for each of {} columns", name, ToString(packed.type()), bytes,
            columns_);
    const TensorType type{LevelType(bits_), {count, columns_}};
    CheckComputable(type);
    Tensor levels(type);
    const std::byte* from = packed.bytes().data();
    std::byte* to = levels.mutable_bytes().data();
    const auto mask = static_cast<std::byte>((1 << bits_) - 1);
    // A few columns at a time, so that both sides stay in the cache.
    constexpr int64_t kStrip = 64;
    for (int64_t first = 0; first < columns_; first += kStrip) {
      const int64_t end = std::min(first + kStrip, columns_);
      for (int64_t row = 0; row < count; ++row) {
        const int64_t bit = row * bits_;
        for (int64_t column = first; column < end; ++column)
          to[(row * columns_) + column] = (from[(column * bytes) + (bit / 8)] >> (bit % 8)) & mask;
      }
    }
    return c_.Constant(std::move(levels));
  }

  Value PerBlock(size_t index) {
    return c_.Transpose(c_.Reshape(c_.input(index), {columns_, blocks_}), {1, 0});
  }

  /// g_idx names each row's block. Sorting the rows by it usually gives whole blocks again; otherwise each
  /// row gets parameters of its own.
  void Regroup(Value& a, Value& levels, std::initializer_list<Value*> parameters) {
    Ints groups = c_.ToInts(c_.input(4), "g_idx");
    Require(std::ssize(groups) >= depth_, "g_idx has {} entries for {} rows", groups.size(), depth_);
    groups.resize(depth_);
    Require(std::ranges::min(groups) >= 0 && std::ranges::max(groups) < blocks_,
            "g_idx names a block that B lacks");
    Ints order = AxisRange(0, depth_);
    std::ranges::stable_sort(order, {}, [&](int64_t row) { return groups[row]; });
    const auto in_place = [&](int64_t place) { return groups[order[place]] == place / block_; };
    if (!std::ranges::all_of(AxisRange(0, depth_), in_place)) {
      for (Value* parameter : parameters) {
        if (*parameter != kOmitted) *parameter = Known(c_.Gather(*parameter, c_.IndexList(groups), 0));
      }
      block_ = 1;
      blocks_ = depth_;
    } else if (!std::ranges::is_sorted(groups)) {
      const Value rows = c_.Constant(Tensor::Of({depth_}, order));
      a = c_.Gather(a, rows, -1);
      levels = Known(c_.Gather(levels, rows, 0));
    }
  }

  Value BlockSums(Value a) {
    Dims shape = c_.shape(a);
    shape.back() = blocks_;
    shape.push_back(block_);
    const Value blocks = c_.Reshape(c_.Pad(a, -1, 0, (blocks_ * block_) - depth_), shape);
    return c_.Squeeze(c_.Reduce(ReduceKind::kSum, blocks, {c_.rank(a)}), -1);
  }

  Context& c_;
  int64_t depth_;
  int64_t columns_;
  int64_t bits_;
  int64_t block_;
  int64_t blocks_ = 0;
};

Values MatMulNBits(Context& c) { return {PlusBias(c, PackedProduct(c).Run(), 5)}; }

/// The first `count` elements that the bytes on the last axis hold, as u8.
Value UnpackBytes(Builder& b, Value bytes, int64_t bits, const Dim& count) {
  std::vector<uint8_t> shifts;
  for (int64_t shift = 0; shift < 8; shift += bits) shifts.push_back(static_cast<uint8_t>(shift));
  Dims shape = b.shape(bytes);
  Require(shape.back() == CeilDiv(count, 8 / bits), "{} does not hold rows of {} elements",
          ToString(b.type(bytes)), count);
  if (bits == 8) return bytes;
  shape.back() = shape.back() * std::ssize(shifts);
  const Value shifted = b.Apply(Function::kShiftRight,
                                {b.Trail(bytes, 1), b.Constant(Tensor::Of({std::ssize(shifts)}, shifts))});
  return b.Slice(b.Reshape(b.Apply(Function::kAnd, {shifted, (1 << bits) - 1}), shape), -1, 0, count);
}

/// 4-bit integers as u8 from 0 to 15, if signed by adding 8.
Value Unsigned(Builder& b, Value x) {
  if (b.dtype(x) != DataType::kI4) return b.Cast(x, DataType::kU8);
  return b.Cast(b.Add(b.Cast(x, DataType::kI8), 8), DataType::kU8);
}

/// Unsigned, with two elements of the last axis in each byte. A tensor of 4-bit type would take a byte for
/// each.
Value PackPairs(Builder& b, Value x) {
  const Dim pairs = CeilDiv(b.dim(x, -1), 2);
  const Value all = b.Pad(Unsigned(b, x), -1, 0, (pairs * 2) - b.dim(x, -1));
  return b.Constant(
      b.Evaluate(b.Add(b.Slice(all, -1, 0, pairs, 2), b.Mul(b.Slice(all, -1, 1, pairs, 2), 16)), "data"));
}

/// An embedding table from its constant data, scales and unpacked zero points, which may be kOmitted. The
/// graph's passes keep it small.
Value WholeTable(Context& c, std::array<Value, 3> parts, int64_t bits, int64_t block) {
  auto& [levels, scales, zeros] = parts;
  if (c.dtype(levels) != DataType::kU8) return DequantizeBlocks(c, levels, scales, zeros, 1, block);
  const Tensor packed = c.Evaluate(levels, "data");
  const TensorType type{LevelType(bits), {packed.shape()[0], packed.shape()[1] * 8 / bits}};
  CheckComputable(type);
  Tensor table(type);
  std::byte* to = table.mutable_bytes().data();
  const auto mask = static_cast<std::byte>((1 << bits) - 1);
  for (const std::byte byte : packed.bytes()) {
    for (int64_t shift = 0; shift < 8; shift += bits) *to++ = (byte >> shift) & mask;
  }
  zeros =
      zeros == kOmitted ? c.Full(type.dtype, c.shape(scales), 1 << (bits - 1)) : c.Cast(zeros, type.dtype);
  return DequantizeBlocks(c, c.Constant(std::move(table)), scales,
                          c.Constant(c.Evaluate(zeros, "zero_points")), 1, block);
}

/// Of any other table, only the rows that are looked up are unpacked.
Values GatherBlockQuantized(Context& c) {
  Value data = c.input(0);
  const DataType type = c.dtype(data);
  const int64_t last = c.rank(data) - 1;
  const int64_t axis = Axis(c.Int("gather_axis", 0), c.rank(data));
  const int64_t quantized = Axis(c.Int("quantize_axis", 1), c.rank(data));
  const bool in_bytes = type == DataType::kU8;
  Require(in_bytes || IsFloat(type) || BitsOf(type) == 4, "data cannot have the type {}", Name(type));
  c.Ignore("bits");
  const int64_t bits = in_bytes ? ReadBits(c) : BitsOf(type);
  Require(!in_bytes || bits == 8 || axis != last, "packed elements cannot be gathered");
  Dims shape = c.shape(data);
  if (in_bytes) shape.back() = shape.back() * (8 / bits);
  const int64_t stated = c.Int("block_size", 128);
  const int64_t block = stated != 0 ? stated : c.Fixed(shape[quantized], "the block size");
  Require(block > 0, "block_size cannot be {}", block);
  Dims blocks = shape;
  blocks[quantized] = CeilDiv(shape[quantized], block);

  const Value scales = c.Broadcast(c.input(2), blocks);
  Value zeros = InputIfAny(c, 3);
  Require(zeros == kOmitted || c.dtype(zeros) == type, "zero_points must have the type of data");
  if (zeros != kOmitted && in_bytes) zeros = UnpackBytes(c, zeros, bits, blocks.back());
  if (zeros != kOmitted) zeros = c.Conform(zeros, blocks, "zero_points");
  const bool repacks = IsInteger(type) && !in_bytes && axis != last && c.IsConstant(data);

  const Value given = c.Cast(c.input(1), DataType::kI64);
  const Value wrapped = c.Where(c.Less(given, 0), c.Add(given, shape[axis]), given);
  const Value rows = c.Clamp(wrapped, 0, shape[axis] - 1);
  // An index outside the table gives zeros.
  const auto inside = [&](Value real) {
    return c.Where(c.Trail(c.Equal(rows, wrapped), last - axis), real, 0);
  };
  if (last == 1 && axis == 0 && quantized == 1 && IsInteger(type) &&
      block % isa::BlockFormat::kLeastRows == 0 && Mod(shape[1], block) == 0 &&
      std::ranges::all_of(Values{data, scales, zeros == kOmitted ? data : zeros},
                          [&](Value x) { return c.IsConstant(x); }))
    return {inside(c.Gather(WholeTable(c, {data, scales, zeros}, bits, block), rows, 0))};

  if (repacks) data = PackPairs(c, data);
  const Value block_rows = axis == quantized ? c.Div(rows, block) : rows;
  Value levels = c.Gather(data, rows, axis);
  if (repacks || (in_bytes && bits < 8)) levels = UnpackBytes(c, levels, bits, shape.back());
  const Value row_scales = c.Gather(scales, block_rows, axis);
  if (zeros != kOmitted) {
    zeros = c.Gather(zeros, block_rows, axis);
    if (repacks) zeros = Unsigned(c, zeros);
  } else if (in_bytes || (repacks && type == DataType::kI4)) {
    zeros = c.Full(DataType::kU8, c.shape(row_scales), 1 << (bits - 1));
  }

  const int64_t moved = quantized < axis ? quantized : quantized + c.rank(rows) - 1;
  const Value real = axis != quantized
                         ? DequantizeBlocks(c, levels, row_scales, zeros, moved, block)
                         : c.Reshape(DequantizeBlocks(c, c.Flatten(levels), c.Flatten(row_scales),
                                                      zeros == kOmitted ? zeros : c.Flatten(zeros), 0, 1),
                                     c.shape(levels));
  return {inside(real)};
}

constexpr Row kBlockQuantizedRows[] = {
    {"GatherBlockQuantized", 1, GatherBlockQuantized},
    {"MatMulNBits", 1, InF32<MatMulNBits>, "Constant weights of 2, 4 or 8 bits, not prepacked for a GPU."},
};

}  // namespace

Rows BlockQuantizedRows() { return kBlockQuantizedRows; }

}  // namespace omlite::importer
