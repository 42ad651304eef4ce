#include "omlite/ops/builder/block_expander.h"

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/vector_stage.h"

namespace omlite::ops {
namespace {

using isa::Opcode;

/// Rows of levels from -8 to 7, with 8 added and the halves of each row laid on one another.
Tensor JoinHalves(const Tensor& levels) {
  const int64_t half = levels.shape()[1] / 2;
  Tensor bytes({DataType::kU8, {levels.shape()[0], half}});
  const int8_t* from = levels.values<int8_t>().data();
  uint8_t* to = bytes.mutable_values<uint8_t>().data();
  for (int64_t row = 0; row < levels.shape()[0]; ++row, from += 2 * half) {
    for (int64_t at = 0; at < half; ++at)
      *to++ = static_cast<uint8_t>(from[at] + 8 + ((from[half + at] + 8) * 16));
  }
  return bytes;
}

}  // namespace

bool HasBlockInstructions(const Profile& profile) {
  return RunsInPlace(profile, Opcode::kTMatMulBlocks) && profile.has(Opcode::kTUnpack);
}

BlockExpander::BlockExpander(KernelBuilder& k, const Packing& packing, const Tensor& stored)
    : k_(k), packing_(packing) {
  const auto [levels, scales, zeros] = ColumnsOf(packing, stored);
  const int64_t blocks = scales.type().count();
  const Tensor by_block = levels.Reshaped({blocks, packing.format.rows});
  bytes_ = k.AddConstant(packing.format.bits == 4 ? JoinHalves(by_block) : by_block).Matrix();
  scales_ = k.AddConstant(scales.Reshaped({blocks, 1})).Matrix();
  if (!packing.format.has_zeros) return;
  Tensor bytes({DataType::kI8, {blocks, 1}});
  std::ranges::transform(zeros.values<float>(), bytes.mutable_values<int8_t>().begin(),
                         [](float zero) { return static_cast<int8_t>(zero); });
  zeros_ = k.AddConstant(bytes).Matrix();
}

void BlockExpander::Expand(const Tile& target, const Range& cols) const {
  const int64_t rows = packing_.format.rows;
  Tile blocks = target;
  blocks.rows = cols.count * packing_.blocks();
  blocks.row_stride = rows;
  blocks.cols = rows;
  const Scalar first = cols.first * packing_.blocks();
  k_.ForParts(blocks.rows, EvenPart(blocks.rows.high(), VectorTileElements(k_, 2, 3) / rows),
              [&](const Range& part) {
                const Range own = {first + part.first, part.count};
                WriteFloats(k_, blocks.Rows(part), [&](const Tile& out) {
                  Read(k_, {bytes_.Rows(own), scales_.Rows(own), zeros_.Rows(own)},
                       [&](const Tiles& in) { ExpandBlocks(out, in[0], in[1], in[2]); });
                });
              });
}

void BlockExpander::ExpandBlocks(const Tile& out, const Tile& bytes, const Tile& scales,
                                 const Tile& zeros) const {
  if (packing_.format.bits == 8) {
    Compute(k_, Opcode::kTCvt, out, {bytes});
  } else {
    const int64_t half = packing_.format.rows / 2;
    const Tile low = out.Cols({0, half});
    const Tile high = out.Cols({half, half});
    Compute(k_, Opcode::kTCvt, low, {bytes});
    Compute(k_, Opcode::kTMul, high, {low, Tile::Value(1.0F / 16)});
    Compute(k_, Opcode::kTCvtRound, high, {high}, {static_cast<int64_t>(isa::Rounding::kFloor)});
    Compute(k_, Opcode::kTAxpy, low, {high, Tile::Value(-16), low});
    Compute(k_, Opcode::kTSub, out, {out, Tile::Value(8)});
  }
  if (zeros.present()) Compute(k_, Opcode::kTSub, out, {out, zeros});
  Compute(k_, Opcode::kTMul, out, {out, scales});
}

}  // namespace omlite::ops
