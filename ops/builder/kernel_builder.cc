#include "omlite/ops/builder/kernel_builder.h"

#include <algorithm>
#include <bit>

#include "omlite/backend/isa/legality.h"
#include "omlite/backend/isa/table.h"
#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Pipe;
using isa::Space;

/// On a CPU, more blocks than cores let an idle thread take work from a slow one.
constexpr int64_t kBlocksPerCore = 4;
constexpr int kAttempts = 24;
constexpr int64_t kTileLimit = int64_t{1} << 31;

}  // namespace

Scalar FloatArgument(float value) { return std::bit_cast<uint32_t>(value); }

KernelBuilder::KernelBuilder(const Usage& use, const std::vector<Layout>& layouts, int attempt)
    : use_(use), attempt_(attempt) {
  for (size_t index = 0; index < layouts.size(); ++index) {
    const bool is_input = index < input_count();
    Layout layout = layouts[index];
    layout.offset = 0;
    operands_.push_back(Bind({.operand = index},
                             (is_input ? use.inputs[index] : use.outputs[index - input_count()]).dtype,
                             std::move(layout)));
    if (index >= use.constants.size() || !use.constants[index]) continue;
    if (!layouts[index].dense()) operands_.back() = AddConstant(*use.constants[index]);
    operands_.back().constant = use.constants[index];
  }
}

int64_t KernelBuilder::capacity(Space space) const {
  int64_t bytes = profile().buffer(space).bytes;
  for (int attempt = 0; attempt < attempt_; ++attempt) bytes = bytes * 3 / 4;
  return bytes;
}

GlobalTensor KernelBuilder::Bind(Binding binding, DataType dtype, Layout layout) {
  bindings_.push_back(std::move(binding));
  if (bindings_.size() > UINT8_MAX) Refuse("it has too many operands");
  return {bindings_.size() - 1, dtype, std::move(layout)};
}

GlobalTensor KernelBuilder::AddConstant(const Tensor& tensor) {
  return Bind({.kind = Binding::Kind::kConstant, .constant = tensor}, tensor.dtype(),
              Layout::Dense(tensor.shape()));
}

GlobalTensor KernelBuilder::AddWorkspace(const ValueType& type) {
  return Bind({.kind = Binding::Kind::kWorkspace, .workspace_bytes = type.bytes()}, type.dtype,
              Layout::Dense(type.shape));
}

void KernelBuilder::Parallel(const Dims& grid, const Dim& cycles,
                             const std::function<void(const Scalars&)>& body) {
  const Dim items = Product(grid);
  Dim blocks = profile().cores;
  if (profile().in_order) {
    const int64_t most = profile().cores * kBlocksPerCore;
    blocks = Min(FloorDiv(cycles, cpu::kBlockCycles), most);
    // An even number, unless each item can have a block.
    blocks = Max(FloorDiv(blocks, 2) * 2, Min(Max(blocks - items + 1, 0), 1) * Min(items, most));
  }
  blocks = Min(Max(blocks, 1), items);
  const Scalar block = BlockIndex(blocks);
  const std::optional<Dim> each = ExactQuotient(items, blocks);
  const Scalar first = each ? block * *each : block * items / blocks;
  const Dim fewest = FloorDiv(items, blocks);
  const Scalar count = each ? *each
                            : ((block + 1) * items / blocks - first)
                                  .Within(std::max<int64_t>(fewest.low(), 1), fewest.high() + 1);
  For(count, [&](const Scalar& step) {
    Scalar rest = (first + step).Within(0, items.high() - 1);
    Scalars index(grid.size());
    for (size_t axis = grid.size(); axis-- > 0;) {
      index[axis] = rest % grid[axis];
      rest = rest / grid[axis];
    }
    body(index);
  });
}

Scalar KernelBuilder::BlockIndex(const Dim& blocks) {
  if (blocks.high() < 1) Refuse("a task needs at least one block");
  if (blocks.high() > kMaxBlocks)
    Refuse(fmt::format("a task's {} blocks pass the limit of {}", blocks.high(), kMaxBlocks));
  blocks_ = blocks;
  block_ = {listing_,
            {0, listing_.Append({Opcode::kBlockIndex, listing_.NewRegister()}).statement.result},
            0,
            blocks.high() - 1};
  return block_;
}

void KernelBuilder::For(const Scalar& count, const std::function<void(const Scalar&)>& body) {
  if (count.high() <= 0) return;
  if (count.Is(1)) return Scope([&] { body(0); });
  const uint16_t counter = listing_.NewRegister();
  listing_.Append({Opcode::kLoop, counter, {}, {{0}, count.In(listing_), {1}}});
  const int64_t outer_trips = most_trips_;
  most_trips_ = std::min(CheckedMul(outer_trips, count.high()).value_or(kMaxBytes), kMaxBytes);
  Scope([&] { body(Scalar(listing_, {0, counter}, 0, count.high() - 1)); });
  most_trips_ = outer_trips;
  listing_.Append({Opcode::kEndLoop});
}

void KernelBuilder::ForParts(const Scalar& total, const Scalar& size,
                             const std::function<void(const Range&)>& body) {
  For((total + (size - 1)) / size, [&](const Scalar& index) { body(PartOf(total, size, index)); });
}

void KernelBuilder::If(const Scalar& condition, const std::function<void()>& then,
                       const std::function<void()>& otherwise) {
  if (condition.is_constant()) {
    if (const auto& taken = condition.Is(0) ? otherwise : then) Scope(taken);
    return;
  }
  listing_.Append({Opcode::kIf, 0, {}, {condition.In(listing_)}});
  Scope(then);
  if (otherwise) {
    listing_.Append({Opcode::kElse});
    Scope(otherwise);
  }
  listing_.Append({Opcode::kEndIf});
}

void KernelBuilder::Scope(const std::function<void()>& body) {
  const isa::LocalSizes before = temporaries_;
  body();
  temporaries_ = before;
}

Tile KernelBuilder::Shaped(Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
                           isa::TileLayout layout) const {
  const int64_t size = SizeOf(dtype);
  const int64_t alignment = profile().buffer(space).alignment;
  Tile tile{.space = space, .dtype = dtype, .layout = layout, .rows = rows, .cols = cols, .col_stride = 1};
  const Core& core = CoreOf(profile());
  // A compact tile takes few lines of a cache.
  const auto extent = [&](const Scalar& side) {
    return core.traits().compacts_tiles ? side.bound() : side.high();
  };
  int64_t elements = 0;
  if (layout == isa::TileLayout::kPanels) {
    tile.row_stride = isa::kPanelWidth;
    tile.col_stride = extent(rows) * isa::kPanelWidth;
    elements = CeilDiv(cols.high(), isa::kPanelWidth) * tile.col_stride.high();
  } else {
    // Rows start on a 32-byte block, as a chip's must.
    const int64_t block = std::max(std::min<int64_t>(alignment, 32), profile().buffer(space).fractal_bytes);
    tile.row_stride = FloorDiv(RoundUp(extent(cols) * size, block), size);
    elements = rows.high() * tile.row_stride.high();
  }
  // One row in L1, such as a bias, is no matrix and takes no fractals.
  const bool is_vector = space == Space::kL1 && rows.high() == 1;
  const int64_t padded =
      is_vector ? 0 : profile().buffer(space).Occupied(rows.high(), cols.high(), dtype, layout);
  tile.region = {space, 0, RoundUp(std::max(elements * size, padded), core.LocalAlignment(profile(), space))};
  return tile;
}

Tile KernelBuilder::Temporary(Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
                              isa::TileLayout layout) {
  Tile tile = Shaped(space, dtype, rows, cols, layout);
  int64_t& used = temporaries_[Index(space)];
  tile.offset = used;
  tile.region = {space, used, used + tile.region.end};
  used = tile.region.end;
  sizes_[Index(space)] = std::max(sizes_[Index(space)], used);
  return tile;
}

Queue& KernelBuilder::QueueBetween(Pipe producer, Pipe consumer, int64_t slots) {
  const auto found = std::ranges::find_if(
      shared_queues_, [&](const Queue* queue) { return queue->Joins(producer, consumer); });
  return found != shared_queues_.end() ? **found
                                       : *shared_queues_.emplace_back(&AddQueue(producer, consumer, slots));
}

Queue& KernelBuilder::AddQueue(Pipe producer, Pipe consumer, int64_t slots) {
  if (!profile().in_order && (producer == Pipe::kNone || consumer == Pipe::kNone)) {
    Refuse("LEGAL_PATH: the profile lacks a data path that its tiles must take");
  }
  return queues_.emplace_back(*this, producer, consumer, slots);
}

void KernelBuilder::Issue(Opcode opcode, const Tiles& tiles, const Scalars& arguments) {
  Line& line = listing_.Append({opcode});
  for (const Tile& tile : tiles) {
    if (tile.present() && std::max({tile.rows.high(), tile.cols.high(), tile.row_stride.high(),
                                    tile.col_stride.high()}) >= kTileLimit) {
      Refuse("a size or stride passes 2^31 elements");
    }
    line.statement.tiles.push_back(
        !tile.present()
            ? isa::TileOperand{}
            : isa::TileOperand{tile.space, tile.dtype, tile.layout, static_cast<uint8_t>(tile.binding),
                               tile.offset.In(listing_), tile.rows.In(listing_), tile.cols.In(listing_),
                               listing_.OperandOf(tile.row_stride), listing_.OperandOf(tile.col_stride)});
    if (&tile == tiles.data()) {
      line.written = tile.region;
    } else if (IsLocal(tile.space)) {
      line.read.push_back(tile.region);
    }
  }
  for (const Scalar& argument : arguments) line.statement.arguments.push_back(argument.In(listing_));
  line.pipe = PipeOf(opcode, line.statement.tiles, profile());
}

Scalar KernelBuilder::Load(const Tile& element, int64_t low, int64_t high) {
  Issue(Opcode::kLoad, {element});
  Line& line = listing_.last();
  line.read = {std::exchange(line.written, {})};
  line.statement.result = listing_.NewRegister();
  return {listing_, {0, line.statement.result}, low, high};
}

int64_t KernelBuilder::ReserveFlags(Pipe from, Pipe to, int64_t count) {
  int64_t& used = flags_used_[Index(from)][Index(to)];
  used += count;
  if (used > isa::kFlagIds && !profile().in_order)
    Refuse(fmt::format("it needs more than {} flags from {} to {}", isa::kFlagIds, Name(from), Name(to)));
  return used - count;
}

void KernelBuilder::PipeBarrier(Pipe pipe) {
  if (!profile().in_order) Issue(Opcode::kPipeBarrier, {}, {static_cast<int64_t>(pipe)});
}

void KernelBuilder::SetFlag(Pipe from, Pipe to, const Scalar& id) {
  if (!profile().in_order)
    Issue(Opcode::kSetFlag, {}, {static_cast<int64_t>(from), static_cast<int64_t>(to), id});
}

void KernelBuilder::WaitFlag(Pipe from, Pipe to, const Scalar& id) {
  if (!profile().in_order)
    Issue(Opcode::kWaitFlag, {}, {static_cast<int64_t>(from), static_cast<int64_t>(to), id});
}

void KernelBuilder::Order(Pipe from, Pipe to) {
  const int64_t id = ReserveFlags(from, to, 1);
  SetFlag(from, to, id);
  WaitFlag(from, to, id);
}

void KernelBuilder::Refuse(std::string reason) {
  if (refusal_.empty()) refusal_ = std::move(reason);
}

std::vector<Binding> KernelBuilder::AssignSlots(std::vector<isa::Statement>& statements) const {
  std::vector<Binding> slots;
  std::vector<std::optional<uint8_t>> slot_of(bindings_.size());
  for (isa::Statement& statement : statements) {
    for (isa::TileOperand& tile : statement.tiles) {
      if (tile.space != Space::kGlobal) continue;
      std::optional<uint8_t>& slot = slot_of[tile.slot];
      if (!slot) {
        slot = static_cast<uint8_t>(slots.size());
        slots.push_back(bindings_[tile.slot]);
      }
      tile.slot = *slot;
    }
  }
  return slots;
}

Result<Kernel> KernelBuilder::Finish() {
  std::vector<isa::Statement> prologue;
  for (Queue& queue : queues_) queue.Finish(sizes_, prologue);
  listing_.Prepend(prologue);
  for (size_t space = 0; space < isa::kSpaceCount; ++space) {
    if (sizes_[space] <= profile().buffers[space].bytes) continue;
    overflowed_ = true;
    Refuse(fmt::format("its tiles need {} bytes of {}, and the profile has {}", sizes_[space],
                       Name(static_cast<Space>(space)), profile().buffers[space].bytes));
  }
  if (listing_.register_count() > isa::kMaxRegisters) Refuse("its program needs too many registers");
  if (!refusal_.empty()) return Status(Code::kUnsupported, refusal_);

  if (!profile().in_order && !manual_barriers_) listing_.InsertBarriers();
  // No block runs for empty results, even if the axis that is empty is no part of the grid.
  Dim elements = 0;
  for (const ValueType& type : use_.outputs) elements += type.count();
  Kernel kernel{.blocks = Min(blocks_, Min(elements, 1) * blocks_.high())};
  std::vector<isa::Statement> statements = listing_.Take(kernel.sizes);
  kernel.slots = AssignSlots(statements);
  kernel.bytecode = Encode(sizes_, statements);
  const auto program = isa::Program::Decode(kernel.bytecode);
  const Status legal = program ? CheckLegal(*program, profile()) : program.status();
  if (!legal) return Status(Code::kUnsupported, legal.message());
  return kernel;
}

Result<Kernel> BuildKernel(const Op& op, const Usage& use, const std::vector<Layout>& layouts) {
  for (int attempt = 0;; ++attempt) {
    KernelBuilder builder(use, layouts, attempt);
    op.Emit(builder);
    Result<Kernel> kernel = builder.Finish();
    if (!builder.overflowed() || attempt == kAttempts) return kernel;
  }
}

}  // namespace omlite::ops
