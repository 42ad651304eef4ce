#pragma once

// The simulated AI Core. The Scalar unit runs a program and issues its other instructions in order; each
// takes effect as it is issued.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/backend/aicore/settled.h"
#include "omlite/backend/isa/program.h"
#include "omlite/backend/profiles/profile.h"
#include "omlite/backend/simd/target.h"
#include "omlite/base/run_options.h"
#include "omlite/base/status.h"

namespace omlite::aicore {

/// The global memory behind one slot of a program.
struct GlobalBuffer {
  std::byte* data = nullptr;
  int64_t bytes = 0;
};

/// A tile, flag or barrier instruction, or a scalar load, that has passed its bounds and shape checks.
struct Issue {
  const isa::Instruction* instruction = nullptr;
  size_t index = 0;  ///< In the program.
  simd::Operands operands;
  std::array<int64_t, isa::kMaxTiles> offsets;  ///< Of each tile, in bytes from the start of its buffer.
};

/// Sees each issue before it takes effect, and may stop the block with an error.
class Observer {
 public:
  virtual Status OnIssue(const Issue& issue) = 0;

 protected:
  ~Observer() = default;
};

/// One task's program with its memory. All is borrowed.
struct Launch {
  const isa::Program& program;  ///< Passed CheckLegal on `profile`.
  const Profile& profile;
  /// At least program.slot_count(), and writable where program.writes() says so.
  std::span<const GlobalBuffer> buffers;
  /// Null skips the tile instructions' work and reads 0 for scalar loads, so no memory is touched.
  const simd::Target* target = nullptr;
  RunOptions run_options;                 ///< They can end a block between two instructions.
  bool traps_overflow = false;            ///< A block fails when it converts a finite f32 to an infinite f16.
  std::span<const int64_t> sizes;         ///< What `size` instructions read.
  std::span<const SettledIssue> settled;  ///< Empty, or what Settle made for this program and target.
};

/// Elements from the first to the last of a tile that has any. Sizes and strides are below 2^31, so this
/// cannot overflow.
inline int64_t Extent(const simd::Tile& tile) {
  if (tile.layout == isa::TileLayout::kPanels) {
    return ((tile.cols - 1) / isa::kPanelWidth * tile.col_stride) + (tile.rows * isa::kPanelWidth);
  }
  return ((tile.rows - 1) * tile.row_stride) + ((tile.cols - 1) * tile.col_stride) + 1;
}

/// The memory that one worker needs for the program's local buffers; a multiple of kAlignment.
int64_t LocalBytes(const isa::Program& program);

/// Runs one block in `local`, LocalBytes() bytes aligned to kAlignment. Blocks of a task may run at once,
/// each with its own `local`. Allocates nothing, uses under 96 KB of stack, and touches no other memory
/// whatever the program is: it fails with kIllegalProgram for an operand out of bounds and kOutOfRange for a
/// bad index or a trapped overflow. The caller sets the floating-point mode.
Status RunBlock(const Launch& launch, int64_t block, std::byte* local, Observer* observer = nullptr);

}  // namespace omlite::aicore
