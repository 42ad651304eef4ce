#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/backend/isa/instruction.h"
#include "omlite/base/heap_array.h"
#include "omlite/base/result.h"

namespace omlite::isa {

/// The bytes that a program uses in each local buffer, by Index(space).
using LocalSizes = std::array<int64_t, kSpaceCount>;

/// A tile program whose structure is verified: known instructions, operands as the table lists them, and
/// loops and branches that nest. It keeps nothing of its bytecode, and any number of threads may read it.
///
/// The bytecode is a sequence of LEB128 numbers, with constants zigzag-coded: the sizes of the local buffers,
/// then for each instruction its number, its result register if it has one, its tiles and its arguments. A
/// tile is its space and, unless that is kNone, its type, layout, slot and five operands. An operand is its
/// register and its constant.
class Program {
 public:
  /// The empty program.
  Program() = default;
  /// Fails with kDamagedFile and a BCODE_ or STRUCT_ diagnostic, whatever the bytes are, or with
  /// kOutOfMemory.
  static Result<Program> Decode(std::span<const uint8_t> bytecode);

  std::span<const Instruction> instructions() const { return instructions_; }
  const LocalSizes& local_sizes() const { return local_sizes_; }
  /// One more than the highest register, and than the highest slot, that it names.
  size_t register_count() const { return register_count_; }
  size_t slot_count() const { return slot_count_; }
  bool writes(size_t slot) const { return slot < kMaxSlots && ((written_slots_ >> slot) & 1U) != 0; }
  /// Whether it has a matrix or depthwise product. Only such a program takes subnormal numbers for zero.
  bool multiplies() const { return multiplies_; }

 private:
  friend class Decoder;

  HeapArray<Instruction> instructions_;
  HeapArray<TileOperand> tiles_;
  HeapArray<Operand> arguments_;
  LocalSizes local_sizes_{};
  size_t register_count_ = 1;
  size_t slot_count_ = 0;
  uint64_t written_slots_ = 0;
  bool multiplies_ = false;
};

}  // namespace omlite::isa
