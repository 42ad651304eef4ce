#include "omlite/backend/aicore/finding.h"

#include <cinttypes>

#include "omlite/backend/isa/text.h"

namespace omlite::aicore {
namespace {

using enum Finding::Kind;

struct Wording {
  const char* id;
  const char* fact;
  const char* remedy;  ///< Null where it is a flag or a barrier.
};

constexpr Wording WordingOf(Finding::Kind kind) {
  switch (kind) {
    case kReadAfterWrite:
      return {"ORDER_RAW", "may be read before an earlier write to them has ended", nullptr};
    case kWriteAfterRead:
      return {"ORDER_WAR", "may be overwritten before an earlier read of them has ended", nullptr};
    case kWriteAfterWrite:
      return {"ORDER_WAW", "may be written before an earlier write to them has ended", nullptr};
    case kBlockRace:
      return {"ORDER_RACE", "are written by one block and used by another",
              "give each block its own bytes; no flag joins blocks, only the end of the task"};
    case kOverlap:
      return {"ORDER_OVERLAP", "are both a source and the result of one instruction",
              "put the result elsewhere; only elementwise work and addends may be exactly in place"};
    case kUnwritten:
      return {"ORDER_UNWRITTEN", "are read, but nothing has written them",
              "write them first, or read only the valid region"};
    case kInvalid:
      return {"ORDER_INVALID",
              "are read, but lie outside the valid region of the tile last put at that address",
              "read only the valid region, or fill the padding with tmov"};
    case kSetTwice:
      return {"ORDER_FLAG_TWICE", "is set while it is still raised",
              "wait for it between the two, or use another id"};
    case kSetBeforeCleared:
      return {"ORDER_FLAG_TWICE", "may be set again before the earlier wait has cleared it",
              "order the set after that wait with a flag in the other direction, or use another id"};
    case kLeftSet:
      return {"ORDER_FLAG_LEFT", "is still raised when the block ends", "wait for it before the end"};
    case kDeadlock:
      return {"ORDER_DEADLOCK",
              "is awaited, but no set of it was issued first, so the pipe may stall for ever",
              "set it before this wait; in a loop, also once before the first trip"};
  }
  return {};
}

void AddSubject(isa::Text& text, const Finding& finding, const isa::Instruction& instruction) {
  if (instruction.tiles.empty()) {
    return text.Add("flag %s, %s, %" PRId64, Name(static_cast<isa::Pipe>(instruction.arguments[0].constant)),
                    Name(static_cast<isa::Pipe>(instruction.arguments[1].constant)), finding.flag_id);
  }
  const isa::TileOperand& tile = instruction.tiles[finding.tile];
  text.Add("bytes [%" PRId64 ", %" PRId64 ") of %s", finding.begin, finding.end, Name(tile.space));
  if (tile.space == isa::Space::kGlobal) text.Add("%d", tile.slot);
  text.Add(" (operand %s)", InfoOf(instruction.opcode).tiles[finding.tile].name);
}

void AddEvent(isa::Text& text, const Finding::Event& event, const isa::Program& program) {
  text.Add("\n  block %" PRId32 ", pipe %s, instruction %" PRIu32 ": ", event.block, Name(event.pipe),
           event.index);
  text.Add(program.instructions()[event.index]);
}

void AddOrdering(isa::Text& text, const Finding& finding) {
  const char* from = Name(finding.earlier->pipe);
  const char* to = Name(finding.at.pipe);
  if (finding.earlier->pipe == finding.at.pipe) return text.Add("put `pipe_barrier %s` between them", to);
  text.Add("put `set_flag %s, %s, %" PRId64 "` after the first and `wait_flag %s, %s, %" PRId64
           "` before the second",
           from, to, finding.flag_id, from, to, finding.flag_id);
}

}  // namespace

Status Describe(const Finding& finding, const isa::Program& program) {
  const Wording wording = WordingOf(finding.kind);
  isa::Text text;
  text.Add("%s: ", wording.id);
  AddSubject(text, finding, program.instructions()[finding.at.index]);
  text.Add(" %s", wording.fact);
  if (finding.earlier) AddEvent(text, *finding.earlier, program);
  AddEvent(text, finding.at, program);
  text.Add("\n  to mend it: %s", wording.remedy != nullptr ? wording.remedy : "");
  if (wording.remedy == nullptr) AddOrdering(text, finding);
  return {Code::kIllegalProgram, text.view()};
}

}  // namespace omlite::aicore
