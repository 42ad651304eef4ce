// Deletes each flag pair and barrier of generated kernels, and holds check mode's verdict to that of a search
// through the graph of what orders what.

#include <algorithm>
#include <bitset>
#include <functional>
#include <map>

#include "omlite/backend/aicore/checker.h"
#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/encoder.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/ops/kernel.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

using isa::Opcode;

constexpr int64_t kSlotBytes = 1 << 16;

/// One block's issues, with the ancestors of each one's start and end.
class Reachability final : public aicore::Observer {
 public:
  explicit Reachability(const Profile& profile) : profile_(profile) {}

  Status OnIssue(const aicore::Issue& issue) override {
    REQUIRE(nodes_.size() < kMostNodes);
    const Opcode opcode = issue.instruction->opcode;
    const auto& a = issue.operands.arguments;
    const auto tiles = issue.instruction->tiles;
    Node node;
    node.pipe = tiles.empty() ? a[opcode == Opcode::kWaitFlag ? 1 : 0]
                              : static_cast<int64_t>(PipeOf(opcode, tiles, profile_));
    for (size_t index = 0; index < tiles.size(); ++index)
      AddCells(issue, index, index == 0 ? node.writes : node.reads);
    Ancestors all_ended;
    for (const Node& earlier : nodes_) {
      if (earlier.pipe != node.pipe) continue;
      node.start |= earlier.start;
      all_ended |= earlier.end;
    }
    if (opcode == Opcode::kPipeBarrier) node.start |= all_ended;
    if (opcode == Opcode::kWaitFlag) Await(flags_[{a[0], a[1], a[2]}], node);
    node.end = opcode == Opcode::kSetFlag ? node.start | all_ended : node.start;
    node.end.set(nodes_.size());
    if (opcode == Opcode::kSetFlag) Raise(flags_[{a[0], a[1], a[2]}], node);
    for (size_t earlier = 0; earlier < nodes_.size(); ++earlier) {
      const Node& other = nodes_[earlier];
      faulty_ |= !node.start[earlier] && (Meet(node.writes, other.writes) || Meet(node.writes, other.reads) ||
                                          Meet(node.reads, other.writes));
    }
    ++counts[opcode];
    nodes_.push_back(std::move(node));
    return Ok();
  }

  bool is_sound() const {
    return !faulty_ &&
           std::ranges::none_of(flags_, [](const auto& flag) { return flag.second.set.has_value(); });
  }

  std::map<Opcode, int> counts;

 private:
  static constexpr size_t kMostNodes = 512;
  using Ancestors = std::bitset<kMostNodes>;  ///< The issues that have ended.
  using Cells = std::vector<std::pair<int64_t, int64_t>>;

  struct Node {
    int64_t pipe = 0;
    Cells reads, writes;
    Ancestors start, end;
  };
  struct Flag {
    std::optional<size_t> set, wait;
  };

  /// The kernels here give each tile in a local buffer its own range, so its ends describe it well enough. In
  /// global memory each row counts.
  static void AddCells(const aicore::Issue& issue, size_t index, Cells& cells) {
    const isa::TileOperand& operand = issue.instruction->tiles[index];
    const simd::Tile& tile = issue.operands.tiles[index];
    if (operand.space < isa::Space::kGlobal || tile.rows * tile.cols == 0) return;
    const int64_t first = (static_cast<int64_t>((Index(operand.space) * 64) + operand.slot) * kSlotBytes) +
                          issue.offsets[index];
    const int64_t across = tile.layout == isa::TileLayout::kPanels
                               ? ((tile.cols - 1) / 16 * tile.col_stride) + 16
                               : ((tile.cols - 1) * tile.col_stride) + 1;
    if (IsLocal(operand.space))
      return cells.push_back({first, first + (4 * (((tile.rows - 1) * tile.row_stride) + across))});
    for (int64_t row = 0; row < tile.rows; ++row)
      cells.emplace_back(first + (4 * row * tile.row_stride),
                         first + (4 * ((row * tile.row_stride) + across)));
  }

  static bool Meet(const Cells& some, const Cells& others) {
    for (const auto& [begin, end] : some) {
      for (const auto& [other_begin, other_end] : others) {
        if (begin < other_end && other_begin < end) return true;
      }
    }
    return false;
  }

  void Await(Flag& flag, Node& node) {
    faulty_ |= !flag.set;
    if (flag.set) node.start |= nodes_[*flag.set].end;
    flag = {std::nullopt, nodes_.size()};
  }

  void Raise(Flag& flag, const Node& node) {
    faulty_ |= flag.set || (flag.wait && !node.end[*flag.wait]);
    flag.set = nodes_.size();
  }

  const Profile& profile_;
  std::vector<Node> nodes_;
  std::map<std::array<int64_t, 3>, Flag> flags_;
  bool faulty_ = false;
};

struct Verdicts {
  bool is_reported, is_sound;
  std::map<Opcode, int> counts;
};

Verdicts Judge(const isa::Program& original, const std::vector<size_t>& deleted, const Profile& profile) {
  std::vector<isa::Statement> statements;
  for (size_t index = 0; index < original.instructions().size(); ++index) {
    const isa::Instruction& kept = original.instructions()[index];
    if (std::ranges::count(deleted, index) > 0) continue;
    statements.push_back({kept.opcode,
                          kept.result,
                          {kept.tiles.begin(), kept.tiles.end()},
                          {kept.arguments.begin(), kept.arguments.end()}});
  }
  const isa::Program program = Must(isa::Program::Decode(isa::Encode(original.local_sizes(), statements)));
  Tensor memory({DataType::kU8, {kSlotBytes * static_cast<int64_t>(program.slot_count() + 1)}});
  std::byte* local = memory.mutable_bytes().data();
  std::vector<aicore::GlobalBuffer> slots;
  while (slots.size() < program.slot_count())
    slots.push_back({local + ((slots.size() + 1) * kSlotBytes), kSlotBytes});
  static const simd::Target kTarget = Must(simd::SelectTarget());
  aicore::WrittenBytes untracked;
  const Status checked = aicore::CheckTask({program, profile, slots, &kTarget}, 1, local, untracked);
  if (!checked) CheckFails(checked, "ORDER_");
  Reachability graph(profile);
  Must(aicore::RunBlock({program, profile, slots}, 0, nullptr, &graph));
  return {!checked.ok(), graph.is_sound(), graph.counts};
}

/// Each barrier, and each set_flag with the wait_flag that is as far down the list of those with its
/// operands.
std::vector<std::vector<size_t>> Deletions(const isa::Program& program) {
  std::vector<std::vector<size_t>> deletions;
  std::map<std::array<int64_t, 4>, std::array<std::vector<size_t>, 2>> flags;
  for (size_t index = 0; index < program.instructions().size(); ++index) {
    const Opcode opcode = program.instructions()[index].opcode;
    const auto a = program.instructions()[index].arguments;
    if (opcode == Opcode::kPipeBarrier) deletions.push_back({index});
    if (opcode != Opcode::kSetFlag && opcode != Opcode::kWaitFlag) continue;
    flags[{a[0].constant, a[1].constant, a[2].constant, a[2].reg}][opcode == Opcode::kSetFlag ? 0 : 1]
        .push_back(index);
  }
  for (const auto& [operands, lists] : flags) {
    REQUIRE(lists[0].size() == lists[1].size());
    for (size_t pair = 0; pair < lists[0].size(); ++pair)
      deletions.push_back({lists[0][pair], lists[1][pair]});
  }
  return deletions;
}

struct Family {
  ops::Op op;
  std::function<std::vector<Shape>(int64_t)> shapes;  ///< Of the inputs, for a size.
  Opcode counted;                                     ///< Runs once in each trip of the loop that grows.
  int in_each_trip = 1;
};

isa::Program KernelWithTrips(const Family& family, int trips, const Profile& profile) {
  for (int64_t size = 1; size < 400; size += 1 + (size / 8)) {
    ops::Usage use{profile};
    std::vector<Layout> layouts;
    for (const Shape& shape : family.shapes(size)) use.inputs.push_back({DataType::kF32, shape});
    use.outputs = Must(family.op.Infer(use.inputs));
    use.constants.resize(use.inputs.size());
    for (const ValueTypes& types : {use.inputs, use.outputs}) {
      for (const ValueType& type : types) layouts.push_back(Layout::Dense(type.shape));
    }
    isa::Program program =
        Must(isa::Program::Decode(Must(ops::BuildKernel(family.op, use, layouts)).bytecode));
    if (Judge(program, {}, profile).counts[family.counted] == trips * family.in_each_trip) return program;
  }
  FAIL("no size gives ", trips, " trips");
  return {};
}

TEST_CASE("every flag pair and barrier of a generated kernel is missed, unless it is redundant") {
  using Shapes = std::vector<Shape>;
  const ops::Expression biased = Must(ops::ParseExpression("$2=Add($0,$1) $3=Relu($2)"));
  const ops::Expression gated = Must(ops::ParseExpression("$1=Silu($0)"));
  const Family families[] = {
      {ops::Elementwise{ops::Function::kAdd}, [](int64_t n) { return Shapes{{n, 24}, {n, 24}}; },
       Opcode::kTStore},
      {ops::Elementwise{ops::Function::kGelu}, [](int64_t n) { return Shapes{{n, 24}}; }, Opcode::kTStore},
      {ops::Softmax{}, [](int64_t n) { return Shapes{{n, 24}}; }, Opcode::kTStore},
      {ops::Reduce{ops::Reduce::Kind::kSum, {0}}, [](int64_t n) { return Shapes{{n, 24}}; }, Opcode::kTLoad},
      {ops::MatMul{}, [](int64_t n) { return Shapes{{32, n}, {n, 16}}; }, Opcode::kTMatMul},
      {ops::MatMul{}, [](int64_t n) { return Shapes{{16, n}, {n, 16}}; }, Opcode::kTLoad, 2},
      {ops::MatMul{biased}, [](int64_t n) { return Shapes{{n, 16, 40}, {n, 40, 16}, {16}}; },
       Opcode::kTStoreRelu},
      {ops::MatMul{gated}, [](int64_t n) { return Shapes{{n, 8, 8}, {n, 8, 16}}; }, Opcode::kTMatMul},
      {ops::Conv{}, [](int64_t n) { return Shapes{{n, 6, 6, 4}, {3, 3, 4, 16}}; }, Opcode::kTStore},
      {ops::Conv{.groups = 8}, [](int64_t n) { return Shapes{{1, n + 2, 6, 8}, {3, 3, 1, 8}}; },
       Opcode::kTStore},
  };
  Profile profile = StagedProfile();
  profile.cores = 1;
  int all = 0;
  int redundant = 0;
  for (const Family& family : families) {
    for (const int trips : {1, 2, 3}) {
      INFO(std::string(family.op.name()), " with ", trips, " trips");
      const isa::Program program = KernelWithTrips(family, trips, profile);
      INFO(Disassemble(program, true));
      const Verdicts whole = Judge(program, {}, profile);
      REQUIRE((whole.is_sound && !whole.is_reported));
      for (const std::vector<size_t>& deleted : Deletions(program)) {
        const Verdicts verdicts = Judge(program, deleted, profile);
        CHECK_MESSAGE(verdicts.is_reported != verdicts.is_sound, "without instruction ", deleted[0]);
        ++all;
        redundant += verdicts.is_sound ? 1 : 0;
      }
    }
  }
  MESSAGE(redundant, " of ", all, " deletions are redundant");
  CHECK(redundant * 10 <= all);
}

}  // namespace
}  // namespace omlite::test
