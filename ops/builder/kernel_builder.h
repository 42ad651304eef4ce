#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <list>
#include <string>
#include <vector>

#include "omlite/backend/profiles/profile.h"
#include "omlite/ops/builder/listing.h"
#include "omlite/ops/builder/queue.h"
#include "omlite/ops/builder/tile.h"
#include "omlite/ops/kernel.h"

namespace omlite::ops {

/// Writes one tile program. This class has the operands, the control flow and the local memory; the stages
/// (vector_stage.h, cube_stage.h, window_stage.h) do the work on tiles in global memory, with whatever copies
/// and flags the profile needs. A body passed to a member is called once, at once, to write its instructions.
///
/// For one thread. It borrows `use`. Mistakes are kept, and reported by Finish.
class KernelBuilder {
 public:
  /// `attempt` counts the earlier tries whose tiles did not fit; each one shrinks what capacity() offers.
  KernelBuilder(const Usage& use, const std::vector<Layout>& layouts, int attempt = 0);
  KernelBuilder(const KernelBuilder&) = delete;
  KernelBuilder& operator=(const KernelBuilder&) = delete;

  const Usage& use() const { return use_; }
  const Profile& profile() const { return use_.profile; }
  /// The bytes of a local buffer that tiles should be sized for.
  int64_t capacity(isa::Space space) const;

  size_t input_count() const { return use_.inputs.size(); }
  const GlobalTensor& input(size_t index) const { return operands_[index]; }
  const GlobalTensor& output(size_t index = 0) const { return operands_[input_count() + index]; }
  /// Data that is stored with the model's weights.
  GlobalTensor AddConstant(const Tensor& tensor);
  /// Global memory for this task alone, shared by its blocks.
  GlobalTensor AddWorkspace(const ValueType& type);

  /// Runs `body` for each index of `grid`, last axis fastest, spread over blocks. `cycles` is a rough cost of
  /// the whole on one CPU core: a small task stays in one block. A program calls this once, outside all
  /// loops. The blocks follow the actual sizes, and there are none where the grid is empty.
  void Parallel(const Dims& grid, const Dim& cycles, const std::function<void(const Scalars&)>& body);
  /// In place of Parallel: makes the task this many blocks, and gives the index of the running one.
  Scalar BlockIndex(const Dim& blocks);
  /// After either: the index of the running block, and their number.
  const Scalar& block() const { return block_; }
  const Dim& blocks() const { return blocks_; }
  /// For each index from 0 to `count` - 1.
  void For(const Scalar& count, const std::function<void(const Scalar&)>& body);
  /// For each part of `total` indices cut into parts of `size`.
  void ForParts(const Scalar& total, const Scalar& size, const std::function<void(const Range&)>& body);
  void If(const Scalar& condition, const std::function<void()>& then,
          const std::function<void()>& otherwise = {});

  /// The most times that an instruction written now can run in one block.
  int64_t most_trips() const { return most_trips_; }

  /// Local memory for one pipe's own use, until the enclosing body or Scope ends.
  Tile Temporary(isa::Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
                 isa::TileLayout layout = isa::TileLayout::kStrided);
  void Scope(const std::function<void()>& body);
  /// A tile at offset 0 with the strides that local memory gives it. Its region is the room that it needs.
  Tile Shaped(isa::Space space, DataType dtype, const Scalar& rows, const Scalar& cols,
              isa::TileLayout layout) const;
  /// The program's queue between two pipes, which the first call makes.
  Queue& QueueBetween(isa::Pipe producer, isa::Pipe consumer, int64_t slots = 2);
  /// A queue of the caller's own, which lives as long as the builder.
  Queue& AddQueue(isa::Pipe producer, isa::Pipe consumer, int64_t slots);

  /// Appends exactly this instruction. A barrier goes before it if it depends on work of its own pipe.
  void Issue(isa::Opcode opcode, const Tiles& tiles, const Scalars& arguments = {});
  /// The value of a tile of one i32 or i64, which the caller knows to be within the bounds.
  Scalar Load(const Tile& element, int64_t low, int64_t high);
  /// The first of `count` flag ids that nothing else uses between these pipes.
  int64_t ReserveFlags(isa::Pipe from, isa::Pipe to, int64_t count);
  /// Leaves all barriers to the caller.
  void UseManualBarriers() { manual_barriers_ = true; }
  /// These four write nothing on a profile that runs in order.
  void PipeBarrier(isa::Pipe pipe);
  void SetFlag(isa::Pipe from, isa::Pipe to, const Scalar& id);
  void WaitFlag(isa::Pipe from, isa::Pipe to, const Scalar& id);
  /// Makes later work of `to` follow earlier work of `from`. Before it runs again, `from` must have waited
  /// for `to`.
  void Order(isa::Pipe from, isa::Pipe to);

  Listing& listing() { return listing_; }
  /// Makes Finish fail with kUnsupported.
  void Refuse(std::string reason);
  /// After Finish: whether the local buffers exceed the profile's, so that smaller tiles might do.
  bool overflowed() const { return overflowed_; }
  Result<Kernel> Finish();

 private:
  GlobalTensor Bind(Binding binding, DataType dtype, Layout layout);
  std::vector<Binding> AssignSlots(std::vector<isa::Statement>& statements) const;

  const Usage& use_;
  int attempt_;
  Listing listing_;
  std::vector<Binding> bindings_;
  std::vector<GlobalTensor> operands_;
  std::list<Queue> queues_;
  std::vector<Queue*> shared_queues_;
  isa::LocalSizes temporaries_{};
  isa::LocalSizes sizes_{};
  std::array<std::array<int64_t, isa::kPipeCount>, isa::kPipeCount> flags_used_{};
  Dim blocks_ = 1;
  Scalar block_;
  int64_t most_trips_ = 1;
  bool manual_barriers_ = false;
  bool overflowed_ = false;
  std::string refusal_;
};

/// The bits of a float, as an instruction's argument.
Scalar FloatArgument(float value);

}  // namespace omlite::ops
