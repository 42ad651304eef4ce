#include "omlite/backend/aicore/checker.h"

#include <algorithm>
#include <bit>

#include "omlite/backend/aicore/finding.h"
#include "omlite/backend/aicore/footprint.h"
#include "omlite/backend/aicore/overflow.h"
#include "omlite/backend/aicore/shadow.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;
using Kind = Finding::Kind;

constexpr size_t kMaxIssues = size_t{1} << 28;

/// Who last used each byte of a local buffer, or of global memory that the task writes.
struct History {
  uintptr_t address = 0;
  int64_t bytes = 0;
  int shift = 3;
  bool is_written = false;
  Shadow writer;
  /// A pipe's work is known to have ended up to some stamp, so its last read stands for the earlier ones.
  std::array<Shadow, isa::kPipeCount> readers;
  Shadow first_reader;  ///< In global memory: shows whether an earlier block has read.
};

bool SameView(const Issue& issue, size_t index) {
  const simd::Tile& a = issue.operands.tiles[0];
  const simd::Tile& b = issue.operands.tiles[index];
  return a.data == b.data && a.rows == b.rows && a.cols == b.cols && a.layout == b.layout &&
         (a.rows == 1 || a.row_stride == b.row_stride) && (a.cols == 1 || a.col_stride == b.col_stride) &&
         SizeOf(a.dtype) == SizeOf(b.dtype);
}

/// Whether a source is the result's own tile, where the instruction reads each element before it writes it.
bool WorksInPlace(const Issue& issue, size_t index) {
  const isa::InstructionInfo& info = InfoOf(issue.instruction->opcode);
  const bool may = (info.shapes == isa::ShapeRule::kSame && info.family != isa::Family::kIrregular) ||
                   std::string_view(info.tiles[index].name) == "addend";
  return may && SameView(issue, index);
}

class TaskChecker final : public Observer, private RunVisitor {
 public:
  TaskChecker(const Launch& launch, WrittenBytes& written) : launch_(launch), written_(written) {}

  Status Run(int64_t blocks, std::byte* local) {
    OMLITE_TRY(LayOutHistories());
    for (int64_t block = 0; block < blocks; ++block) {
      now_.block = static_cast<int32_t>(block);
      block_start_ = stamp_ + 1;
      order_.Drain(stamp_);
      OMLITE_TRY(RunBlock(launch_, block, local, this));
      OMLITE_TRY(CheckNoFlagLeft());
      if (overflow_.ok()) overflow_ = watch_.Settle();
    }
    return overflow_;
  }

  Status OnIssue(const Issue& issue) override {
    OMLITE_TRY(Record(issue));
    if (overflow_.ok()) overflow_ = watch_.OnIssue(issue);
    if (launch_.profile.in_order) order_.Drain(stamp_ - 1);
    if (issue.instruction->tiles.empty()) return Synchronize(issue);
    if (IsEmpty(issue)) return Ok();
    ended_ = &order_.Start(now_.pipe, stamp_);
    for (size_t tile = issue.instruction->tiles.size(); tile-- > 0;) OMLITE_TRY(Access(issue, tile));
    return Ok();
  }

 private:
  /// The tile whose runs are being visited.
  struct Visiting {
    size_t tile = 0;
    History* history = nullptr;
    const std::byte* global = nullptr;  ///< Its buffer, if it is in global memory.
    int64_t bias = 0;                   ///< Of its buffer within the history.
    bool writes = false;
    bool in_place = false;
    Stamp newest = 0;  ///< The write that its first byte holds.
  };

  /// Slots may share bytes, as when a result overwrites its input, so overlapping slots share a history.
  Status LayOutHistories() {
    const size_t slots = launch_.program.slot_count();
    OMLITE_ASSIGN(histories_, HeapArray<History>::Create(isa::kSpaceCount + slots));
    std::array<size_t, isa::kMaxSlots> by_address{};
    for (size_t slot = 0; slot < slots; ++slot) by_address[slot] = slot;
    std::sort(by_address.begin(), by_address.begin() + slots,
              [&](size_t a, size_t b) { return AddressOf(a) < AddressOf(b); });
    History* history = nullptr;
    for (const size_t slot : std::span(by_address).first(slots)) {
      if (history == nullptr || AddressOf(slot) >= history->address + history->bytes) {
        history = &histories_[isa::kSpaceCount + slot];
        history->address = AddressOf(slot);
      }
      const auto bias = static_cast<int64_t>(AddressOf(slot) - history->address);
      history->bytes = std::max(history->bytes, bias + launch_.buffers[slot].bytes);
      history->is_written |= launch_.program.writes(slot);
      history->shift = std::min(history->shift, std::countr_zero(static_cast<uint64_t>(bias)));
      of_slot_[slot] = history;
    }
    for (size_t space = 0; space < isa::kSpaceCount; ++space) {
      histories_[space].bytes = launch_.program.local_sizes()[space];
      histories_[space].is_written = true;
    }
    for (const isa::Instruction& instruction : launch_.program.instructions()) {
      for (const isa::TileOperand& tile : instruction.tiles) {
        int& shift = HistoryOf(tile).shift;
        shift = std::min(shift, std::countr_zero(static_cast<uint64_t>(SizeOf(tile.dtype))));
      }
    }
    return Ok();
  }

  uintptr_t AddressOf(size_t slot) const { return reinterpret_cast<uintptr_t>(launch_.buffers[slot].data); }

  History& HistoryOf(const isa::TileOperand& tile) {
    return tile.space == Space::kGlobal ? *of_slot_[tile.slot] : histories_[Index(tile.space)];
  }

  Status Record(const Issue& issue) {
    if (++stamp_ >= events_.size()) {
      if (stamp_ >= kMaxIssues) {
        return Errorf(Code::kLimitExceeded, "check mode follows at most %zu instructions a task", kMaxIssues);
      }
      OMLITE_ASSIGN(auto longer,
                    HeapArray<Finding::Event>::Create(std::max<size_t>(1024, 2 * events_.size())));
      std::copy(events_.begin(), events_.end(), longer.begin());
      events_ = std::move(longer);
    }
    const isa::Instruction& instruction = *issue.instruction;
    now_.index = static_cast<uint32_t>(issue.index);
    if (instruction.tiles.empty()) {
      now_.pipe =
          static_cast<Pipe>(issue.operands.arguments[instruction.opcode == Opcode::kWaitFlag ? 1 : 0]);
    } else {
      now_.pipe = isa::PipeOf(instruction.opcode, instruction.tiles, launch_.profile);
      now_.offset = static_cast<int32_t>(issue.offsets[0]);
    }
    events_[stamp_] = now_;
    return Ok();
  }

  Status FlagFault(Kind kind, Stamp at, Stamp earlier, int64_t id) const {
    Finding finding{.kind = kind, .at = events_[at], .flag_id = id};
    if (earlier != 0) finding.earlier = events_[earlier];
    return Describe(finding, launch_.program);
  }

  Status Synchronize(const Issue& issue) {
    const auto& arguments = issue.operands.arguments;
    if (issue.instruction->opcode == Opcode::kPipeBarrier) {
      order_.Barrier(now_.pipe, stamp_);
      return Ok();
    }
    const auto to = static_cast<Pipe>(arguments[1]);
    const int64_t id = arguments[2];
    PipeOrder::Flag& flag = order_.flag(static_cast<Pipe>(arguments[0]), to, id);
    if (issue.instruction->opcode == Opcode::kWaitFlag) {
      if (flag.set == 0) return FlagFault(Kind::kDeadlock, stamp_, 0, id);
      order_.Wait(to, stamp_, flag);
      return Ok();
    }
    if (flag.set != 0) return FlagFault(Kind::kSetTwice, stamp_, flag.set, id);
    if (flag.cleared > order_.Start(now_.pipe, stamp_)[Index(to)]) {
      return FlagFault(Kind::kSetBeforeCleared, stamp_, flag.cleared, id);
    }
    order_.Set(now_.pipe, stamp_, flag);
    return Ok();
  }

  Status CheckNoFlagLeft() {
    for (size_t pair = 0; pair < isa::kPipeCount * isa::kPipeCount; ++pair) {
      for (int64_t id = 0; id < isa::kFlagIds; ++id) {
        const auto from = static_cast<Pipe>(pair / isa::kPipeCount);
        const Stamp set = order_.flag(from, static_cast<Pipe>(pair % isa::kPipeCount), id).set;
        if (set != 0) return FlagFault(Kind::kLeftSet, set, 0, id);
      }
    }
    return Ok();
  }

  Status Access(const Issue& issue, size_t index) {
    const isa::TileOperand& tile = issue.instruction->tiles[index];
    if (tile.space < Space::kGlobal) return Ok();
    History& history = HistoryOf(tile);
    visiting_ = {.tile = index,
                 .history = &history,
                 .writes = InfoOf(issue.instruction->opcode).writes(index),
                 .in_place = index > 0 && WorksInPlace(issue, index)};
    const bool is_global = tile.space == Space::kGlobal;
    if (is_global) {
      visiting_.global = launch_.buffers[tile.slot].data;
      visiting_.bias = static_cast<int64_t>(AddressOf(tile.slot) - history.address);
    }
    if (history.is_written) {
      Shadow& marked = visiting_.writes ? history.writer : history.readers[Index(now_.pipe)];
      OMLITE_TRY(marked.Cover(history.bytes, history.shift));
      if (is_global && !visiting_.writes)
        OMLITE_TRY(history.first_reader.Cover(history.bytes, history.shift));
    }
    VisitFootprint(issue, index, true, *this);
    return finding_ ? Describe(*finding_, launch_.program) : Ok();
  }

  void Visit(int64_t begin, int64_t end) override {
    if (finding_) return;
    if (visiting_.history->is_written) {
      if (visiting_.writes) {
        Write(visiting_.bias + begin, visiting_.bias + end);
      } else {
        Read(visiting_.bias + begin, visiting_.bias + end);
      }
    }
    if (visiting_.global == nullptr) return;
    if (visiting_.writes) return written_.Mark(visiting_.global + begin, end - begin, true);
    begin += written_.CountUntil(visiting_.global + begin, end - begin, false);
    if (begin == end) return;
    end = begin + written_.CountUntil(visiting_.global + begin, end - begin, true);
    Report(Kind::kUnwritten, {0, visiting_.bias + begin, visiting_.bias + end});
  }

  bool IsOtherBlocks(Stamp stamp) const {
    return visiting_.global != nullptr && stamp != 0 && stamp < block_start_;
  }
  bool IsUnordered(Stamp stamp) const { return stamp > (*ended_)[Index(events_[stamp].pipe)]; }

  /// Whether a write makes a whole tile in a local buffer, as opposed to updating or filling part of one.
  bool MakesTile(Stamp stamp) const {
    const isa::Instruction& instruction = launch_.program.instructions()[events_[stamp].index];
    if (instruction.opcode == Opcode::kTMatMul) return instruction.tiles[4].space == Space::kNone;
    return events_[stamp].pipe != Pipe::kVector;
  }

  /// Whether `stamp` put a tile at the address where the tile now being read has since been put.
  bool IsReplaced(Stamp stamp) const {
    const Stamp newest = visiting_.newest;
    return stamp < newest && events_[stamp].offset == events_[newest].offset && MakesTile(newest) &&
           events_[stamp].pipe != Pipe::kVector && !launch_.profile.in_place;
  }

  std::optional<Kind> FaultOfReading(Stamp writer) const {
    if (IsOtherBlocks(writer)) return Kind::kBlockRace;
    if (IsUnordered(writer)) return Kind::kReadAfterWrite;
    if (visiting_.global != nullptr) return std::nullopt;
    if (writer < block_start_) return Kind::kUnwritten;
    return IsReplaced(writer) ? std::optional(Kind::kInvalid) : std::nullopt;
  }

  void Read(int64_t begin, int64_t end) {
    History& history = *visiting_.history;
    if (visiting_.newest == 0) visiting_.newest = history.writer.StretchAt(begin, begin + 1).stamp;
    if (auto found =
            history.writer.Find(begin, end, [&](Stamp s) { return FaultOfReading(s).has_value(); })) {
      const Kind kind = *FaultOfReading(found->stamp);
      if (kind == Kind::kUnwritten) found->stamp = 0;
      if (kind == Kind::kInvalid) found->stamp = visiting_.newest;
      return Report(kind, *found);
    }
    // The write that follows stands for a read in place.
    if (visiting_.in_place) return;
    history.readers[Index(now_.pipe)].Mark(begin, end, stamp_);
    if (visiting_.global != nullptr) history.first_reader.MarkFirst(begin, end, stamp_);
  }

  void Write(int64_t begin, int64_t end) {
    History& history = *visiting_.history;
    const auto is_other_blocks = [&](Stamp stamp) { return IsOtherBlocks(stamp); };
    if (const auto found = history.first_reader.Find(begin, end, is_other_blocks)) {
      return Report(Kind::kBlockRace, *found);
    }
    for (size_t pipe = 0; pipe < isa::kPipeCount; ++pipe) {
      const Stamp ended = (*ended_)[pipe];
      if (history.readers[pipe].latest() <= ended) continue;
      if (const auto found = history.readers[pipe].Find(begin, end, [&](Stamp s) { return s > ended; })) {
        return Report(found->stamp == stamp_ ? Kind::kOverlap : Kind::kWriteAfterRead, *found);
      }
    }
    const auto clashes = [&](Stamp s) { return IsOtherBlocks(s) || (s != stamp_ && IsUnordered(s)); };
    if (const auto found = history.writer.Find(begin, end, clashes)) {
      return Report(IsOtherBlocks(found->stamp) ? Kind::kBlockRace : Kind::kWriteAfterWrite, *found);
    }
    history.writer.Mark(begin, end, stamp_);
  }

  void Report(Kind kind, const Shadow::Stretch& stretch) {
    if (finding_) return;
    finding_ = {.kind = kind,
                .at = now_,
                .tile = visiting_.tile,
                .begin = stretch.begin - visiting_.bias,
                .end = stretch.end - visiting_.bias};
    if (stretch.stamp == 0 || stretch.stamp == stamp_) return;
    finding_->earlier = events_[stretch.stamp];
    // The flag that was used longest ago is the likeliest to be free between the two.
    const auto last_use = [&](int64_t id) {
      const PipeOrder::Flag& flag = order_.flag(finding_->earlier->pipe, now_.pipe, id);
      return std::max(flag.set, flag.cleared);
    };
    for (int64_t id = 1; id < isa::kFlagIds; ++id) {
      if (last_use(id) < last_use(finding_->flag_id)) finding_->flag_id = id;
    }
  }

  const Launch& launch_;
  WrittenBytes& written_;
  HeapArray<History> histories_;  ///< One for each space, then one for each slot.
  std::array<History*, isa::kMaxSlots> of_slot_{};
  HeapArray<Finding::Event> events_;  ///< By stamp.
  PipeOrder order_;
  Stamp stamp_ = 0;
  Stamp block_start_ = 1;
  Finding::Event now_;
  const PipeOrder::Clock* ended_ = nullptr;
  Visiting visiting_;
  std::optional<Finding> finding_;
  OverflowWatch watch_;
  Status overflow_;  ///< Reported last, since a fault of order may be its cause.
};

}  // namespace

Status CheckTask(const Launch& launch, int64_t blocks, std::byte* local, WrittenBytes& written) {
  return TaskChecker(launch, written).Run(blocks, local);
}

}  // namespace omlite::aicore
