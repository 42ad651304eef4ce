#include "omlite/backend/aicore/core.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/aicore/plain/plain.h"
#include "omlite/backend/aicore/rounding_check.h"
#include "omlite/backend/aicore/shapes.h"
#include "omlite/backend/isa/table.h"
#include "omlite/base/interrupt.h"
#include "omlite/base/limits.h"
#include "omlite/base/sizes.h"

namespace omlite::aicore {
namespace {

using isa::Instruction;
using isa::Opcode;
using isa::Space;

int64_t Wrap(uint64_t value) { return static_cast<int64_t>(value); }
uint64_t Bits(int64_t value) { return static_cast<uint64_t>(value); }

/// The Cube's buffers are written in whole fractals.
bool FitsInFractals(const simd::Tile& tile, Space space, int64_t offset, const Profile& profile) {
  if (space < Space::kL0A || space > Space::kL0C) return true;
  const Profile::Buffer& buffer = profile.buffer(space);
  return buffer.Occupied(tile.rows, tile.cols, tile.dtype, tile.layout) <= buffer.bytes - offset;
}

/// Strides that revisit elements would let one instruction, which no deadline interrupts, run for years.
bool RepeatsTooMuch(const simd::Tile& tile, bool written) {
  const int64_t elements = tile.rows * tile.cols;
  return elements > (written ? 0 : kMaxRepeatedElements) && elements > Extent(tile);
}

class ScalarUnit {
 public:
  ScalarUnit(const Launch& launch, int64_t block, std::byte* local, Observer* observer)
      : launch_(launch), code_(launch.program.instructions()), block_(block), observer_(observer) {
    std::fill_n(registers_.begin(), launch.program.register_count(), 0);
    for (size_t space = 0; space < isa::kSpaceCount; ++space) {
      local_starts_[space] = local;
      if (local != nullptr) local += RoundUp(launch.program.local_sizes()[space], kAlignment);
    }
  }

  Status Run() {
    const bool is_unwatched = observer_ == nullptr && launch_.target != nullptr && !launch_.traps_overflow;
    const SettledIssue* settled = is_unwatched && !launch_.settled.empty() ? launch_.settled.data() : nullptr;
    for (; at_ < code_.size(); ++at_) {
      if (--work_until_poll_ < 0) [[unlikely]] {
        OMLITE_TRY(PollInterrupt(launch_.run_options));
        work_until_poll_ = kWorkPerPoll;
      }
      const Instruction& instruction = code_[at_];
      if (settled != nullptr && settled[at_].function != nullptr && TryIssue(instruction, settled[at_]))
        continue;
      if (instruction.opcode >= Opcode::kSetFlag || instruction.opcode == Opcode::kLoad) {
        OMLITE_TRY(Dispatch(instruction));
      } else if (instruction.opcode == Opcode::kSize) {
        const uint64_t number = Bits(Read(instruction.arguments[0]));
        if (number >= launch_.sizes.size())
          return Fault("LEGAL_SCALAR", "the task has no such size argument");
        registers_[instruction.result] = launch_.sizes[number];
      } else if (!(instruction.opcode < Opcode::kLoop ? Calculate(instruction) : Branch(instruction))) {
        return Fault("LEGAL_SCALAR", "the divisor or step is not positive");
      }
    }
    return Ok();
  }

 private:
  /// Instructions plus the elements that they write: enough to hide a reading of the clock.
  static constexpr int64_t kWorkPerPoll = 8192;

  /// Kept apart from the registers, so that a loop ends whatever its body writes.
  struct Loop {
    int64_t counter, end, step;
  };

  int64_t Read(const isa::Operand& operand) const {
    return Wrap(Bits(registers_[operand.reg]) + Bits(operand.constant));
  }

  GlobalBuffer BufferOf(const isa::TileOperand& operand) const {
    if (operand.space == Space::kGlobal) return launch_.buffers[operand.slot];
    return {local_starts_[Index(operand.space)], launch_.program.local_sizes()[Index(operand.space)]};
  }

  [[gnu::cold]] Status Fault(const char* id, const char* what) const {
    return Errorf(Code::kIllegalProgram, "%s: %s (instruction %zu, %s, block %" PRId64 ")", id, what, at_,
                  InfoOf(code_[at_].opcode).name, block_);
  }

  bool Calculate(const Instruction& instruction) {
    int64_t& result = registers_[instruction.result];
    if (instruction.opcode == Opcode::kBlockIndex) {
      result = block_;
      return true;
    }
    const int64_t a = Read(instruction.arguments[0]);
    const int64_t b = Read(instruction.arguments[1]);
    switch (instruction.opcode) {
      case Opcode::kAdd:
        result = Wrap(Bits(a) + Bits(b));
        return true;
      case Opcode::kSub:
        result = Wrap(Bits(a) - Bits(b));
        return true;
      case Opcode::kMul:
        result = Wrap(Bits(a) * Bits(b));
        return true;
      case Opcode::kMin:
        result = std::min(a, b);
        return true;
      case Opcode::kMax:
        result = std::max(a, b);
        return true;
      case Opcode::kLess:
        result = a < b ? 1 : 0;
        return true;
      default:
        if (b <= 0) return false;
        result = instruction.opcode == Opcode::kDiv ? FloorDiv(a, b) : (a % b) + (a % b < 0 ? b : 0);
        return true;
    }
  }

  bool Branch(const Instruction& instruction) {
    switch (instruction.opcode) {
      case Opcode::kLoop: {
        const Loop loop = {Read(instruction.arguments[0]), Read(instruction.arguments[1]),
                           Read(instruction.arguments[2])};
        if (loop.step <= 0) return false;
        registers_[instruction.result] = loop.counter;
        if (loop.counter < loop.end) {
          loops_[depth_++] = loop;
        } else {
          at_ = instruction.partner;
        }
        return true;
      }
      case Opcode::kEndLoop: {
        Loop& loop = loops_[depth_ - 1];
        if (__builtin_add_overflow(loop.counter, loop.step, &loop.counter) || loop.counter >= loop.end) {
          --depth_;
        } else {
          at_ = instruction.partner;
          registers_[code_[at_].result] = loop.counter;
        }
        return true;
      }
      case Opcode::kIf:
        if (Read(instruction.arguments[0]) == 0) at_ = instruction.partner;
        return true;
      case Opcode::kElse:
        at_ = instruction.partner;
        return true;
      default:
        return true;
    }
  }

  /// Fills in tile `index` of the issue. False if it leaves its buffer or is misaligned.
  bool Resolve(const isa::TileOperand& operand, size_t index) {
    simd::Tile& tile = issue_.operands.tiles[index];
    tile = {nullptr,
            Read(operand.rows),
            Read(operand.cols),
            Read(operand.row_stride),
            Read(operand.col_stride),
            operand.dtype,
            operand.layout};
    const int64_t offset = issue_.offsets[index] = Read(operand.offset);
    if (operand.space == Space::kNone) return true;
    if (Bits(tile.rows | tile.cols | tile.row_stride | tile.col_stride) >> 31U != 0) return false;
    if (operand.space == Space::kImmediate) {
      tile.data = reinterpret_cast<std::byte*>(&issue_.offsets[index]);
      return true;
    }
    const GlobalBuffer buffer = BufferOf(operand);
    tile.data = buffer.data;
    if (tile.rows == 0 || tile.cols == 0) return true;

    const int64_t size = SizeOf(operand.dtype);
    const int64_t alignment = launch_.profile.buffer(operand.space).alignment;
    if (offset < 0 || offset > buffer.bytes ||
        Extent(tile) > (buffer.bytes - offset) >> __builtin_ctzll(size))
      return false;
    if (alignment > 1 && (offset & (alignment - 1)) != 0) return false;
    if (index == 0 && !FitsInFractals(tile, operand.space, offset, launch_.profile)) return false;
    if (launch_.target != nullptr) tile.data += offset;
    return (reinterpret_cast<uintptr_t>(tile.data) & Bits(size - 1)) == 0;
  }

  [[gnu::cold]] Status BoundsFault(const isa::InstructionInfo& info, const isa::TileOperand& operand,
                                   size_t index) const {
    const simd::Tile& tile = issue_.operands.tiles[index];
    const int64_t bytes = BufferOf(operand).bytes;
    const Status what =
        Errorf(Code::kIllegalProgram,
               "%s, %" PRId64 "x%" PRId64 " %s with strides %" PRId64 ",%" PRId64 " at byte %" PRId64
               ", is misaligned or leaves the %" PRId64 " bytes of its %s buffer",
               info.tiles[index].name, tile.rows, tile.cols, Name(tile.dtype), tile.row_stride,
               tile.col_stride, issue_.offsets[index], bytes, Name(operand.space));
    if (index == 0 && std::min(tile.rows, tile.cols) > 0 && std::max(tile.rows, tile.cols) <= INT32_MAX &&
        issue_.offsets[0] >= 0 && !FitsInFractals(tile, operand.space, issue_.offsets[0], launch_.profile)) {
      return Fault("LEGAL_BOUNDS", "dst, rounded up to whole fractals, leaves the profile's buffer");
    }
    return Fault("LEGAL_BOUNDS", what.message());
  }

  /// False if a tile leaves its buffer or is misaligned, which Dispatch then reports.
  bool TryIssue(const Instruction& instruction, const SettledIssue& settled) {
    simd::Operands& operands = issue_.operands;
    size_t index = 0;
    for (const isa::TileOperand& operand : instruction.tiles) {
      const int64_t offset = Read(operand.offset);
      std::byte* data = nullptr;
      if (operand.space >= Space::kGlobal) {
        const GlobalBuffer buffer = BufferOf(operand);
        if (offset < 0 || offset > buffer.bytes - settled.bytes[index]) return false;
        data = buffer.data + offset;
        if ((reinterpret_cast<uintptr_t>(data) & settled.alignment_masks[index]) != 0) return false;
      } else if (operand.space == Space::kImmediate) {
        issue_.offsets[index] = offset;
        data = reinterpret_cast<std::byte*>(&issue_.offsets[index]);
      }
      operands.tiles[index++] = {data,
                                 operand.rows.constant,
                                 operand.cols.constant,
                                 operand.row_stride.constant,
                                 operand.col_stride.constant,
                                 operand.dtype,
                                 operand.layout};
    }
    index = 0;
    for (const isa::Operand& argument : instruction.arguments)
      operands.arguments[index++] = argument.constant;
    work_until_poll_ -= instruction.tiles[0].rows.constant * instruction.tiles[0].cols.constant;
    settled.function(operands);
    return true;
  }

  [[gnu::noinline]] Status Dispatch(const Instruction& instruction) {
    const isa::InstructionInfo& info = InfoOf(instruction.opcode);
    simd::Operands& operands = issue_.operands;
    for (size_t index = 0; index < instruction.tiles.size(); ++index) {
      if (!Resolve(instruction.tiles[index], index))
        return BoundsFault(info, instruction.tiles[index], index);
      if (RepeatsTooMuch(operands.tiles[index], index == 0)) [[unlikely]] {
        return Fault("LEGAL_SHAPE", index == 0 ? "dst's strides lay its elements on one another"
                                               : "a source repeats its elements past the limit of 2^30");
      }
    }
    for (size_t index = 0; index < instruction.arguments.size(); ++index)
      operands.arguments[index] = Read(instruction.arguments[index]);
    if (const char* fault = FindShapeFault(info, instruction, operands)) return Fault("LEGAL_SHAPE", fault);
    const bool is_flag = instruction.opcode == Opcode::kSetFlag || instruction.opcode == Opcode::kWaitFlag;
    if (is_flag && Bits(operands.arguments[2]) >= Bits(isa::kFlagIds))
      return Fault("LEGAL_FLAG", "the id is not 0 to 5");

    if (observer_ != nullptr) {
      issue_.instruction = &instruction;
      issue_.index = at_;
      OMLITE_TRY(observer_->OnIssue(issue_));
    }
    if (instruction.opcode == Opcode::kLoad) {
      registers_[instruction.result] =
          launch_.target != nullptr ? plain::LoadInteger(operands.tiles[0], 0, 0) : 0;
      return Ok();
    }
    if (launch_.target == nullptr || instruction.tiles.empty() || operands.tiles[0].rows == 0 ||
        operands.tiles[0].cols == 0)
      return Ok();
    work_until_poll_ -= operands.tiles[0].rows * operands.tiles[0].cols;
    if (plain::Executes(instruction.opcode, operands, *launch_.target)) [[unlikely]] {
      OMLITE_TRY(plain::Execute(instruction.opcode, operands, *launch_.target));
    } else {
      launch_.target->functions[static_cast<size_t>(instruction.opcode)](operands);
    }
    if (launch_.traps_overflow && RoundsToHalf(instruction.opcode, operands))
      return CheckRounding(operands.tiles[0], operands.tiles[1]);
    return Ok();
  }

  const Launch& launch_;
  std::span<const Instruction> code_;
  int64_t block_;
  Observer* observer_;
  size_t at_ = 0;
  size_t depth_ = 0;
  int64_t work_until_poll_ = 0;
  Issue issue_;
  std::array<std::byte*, isa::kSpaceCount> local_starts_;
  std::array<Loop, isa::kMaxNesting> loops_;
  std::array<int64_t, isa::kMaxRegisters> registers_;
};

}  // namespace

int64_t LocalBytes(const isa::Program& program) {
  int64_t total = 0;
  for (const int64_t bytes : program.local_sizes()) total += RoundUp(bytes, kAlignment);
  return total;
}

Status RunBlock(const Launch& launch, int64_t block, std::byte* local, Observer* observer) {
  return ScalarUnit(launch, block, local, observer).Run();
}

}  // namespace omlite::aicore
