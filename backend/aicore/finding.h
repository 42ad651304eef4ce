#pragma once

// What check mode can find, and its words for each.

#include <cstdint>
#include <optional>

#include "omlite/backend/isa/program.h"

namespace omlite::aicore {

struct Finding {
  enum class Kind : uint8_t {
    kReadAfterWrite,
    kWriteAfterRead,
    kWriteAfterWrite,
    kBlockRace,
    kOverlap,
    kUnwritten,
    kInvalid,
    kSetTwice,
    kSetBeforeCleared,
    kLeftSet,
    kDeadlock,
  };

  /// One execution of an instruction.
  struct Event {
    uint32_t index = 0;  ///< In the program.
    int32_t block = 0;
    isa::Pipe pipe{};
    int32_t offset = 0;  ///< Of its first tile, if that is local.
  };

  Kind kind{};
  Event at;
  std::optional<Event> earlier;
  /// For an access: the tile of `at`, and the first bytes of its buffer that are at fault.
  size_t tile = 0;
  int64_t begin = 0, end = 0;
  /// The flag at fault, or a free one that would mend the fault.
  int64_t flag_id = 0;
};

/// A kIllegalProgram error: the diagnostic's id, the fact, both instructions and the remedy.
Status Describe(const Finding& finding, const isa::Program& program);

}  // namespace omlite::aicore
