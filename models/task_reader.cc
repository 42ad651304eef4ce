#include "omlite/models/task_reader.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/models/fields.h"
#include "omlite/models/size_reader.h"

namespace omlite::om {
namespace {

using TaskList = flatbuffers::Vector<flatbuffers::Offset<schema::Task>>;

struct Counts {
  size_t tasks = 0;
  size_t operands = 0;
  size_t nodes = 0;
  size_t guards = 0;
  size_t entries = 0;
};

Status CountTasks(const TaskList& list, size_t depth, Counts& counts) {
  if (depth > kMaxTaskNesting)
    return Errorf(Code::kDamagedFile, "branches and loops are nested past the limit of %zu", kMaxTaskNesting);
  for (const schema::Task* task : list) {
    ++counts.tasks;
    counts.nodes += task->nodes()->size();
    counts.entries += task->sizes() == nullptr ? 0 : task->sizes()->size();
    if (const auto* size = task->work_as_SizeTask()) {
      counts.operands += size->value() != nullptr ? 1 : 0;
      counts.guards += size->guards()->size();
    } else if (const auto* core = task->work_as_CoreTask()) {
      counts.operands += core->slots()->size();
    } else if (const auto* cpu = task->work_as_CpuTask()) {
      counts.operands += size_t{cpu->inputs()->size()} + cpu->outputs()->size();
    } else if (const auto* branch = task->work_as_BranchTask()) {
      ++counts.operands;
      OMLITE_TRY(CountTasks(*branch->then_tasks(), depth + 1, counts));
      OMLITE_TRY(CountTasks(*branch->else_tasks(), depth + 1, counts));
    } else if (const auto* loop = task->work_as_LoopTask()) {
      ++counts.operands;
      OMLITE_TRY(CountTasks(*loop->body(), depth + 1, counts));
    } else {
      return Errorf(Code::kDamagedFile, "task %zu is of an unknown kind", counts.tasks - 1);
    }
  }
  return Ok();
}

/// Fills a plan whose arrays have the sizes that CountTasks found.
class TaskReader {
 public:
  TaskReader(const Contents& contents, LoadedPlan& plan, std::span<aicpu::TensorView> views)
      : contents_(contents), plan_(plan), views_(views) {}

  Status ReadList(const TaskList& list) {
    for (const schema::Task* source : list) {
      const size_t index = next_.tasks++;
      LoadedTask& task = plan_.tasks[index];
      OMLITE_TRY(Within("task", index, ReadTask(*source, task)));
      OMLITE_TRY(Within("task", index, CheckEntryCount(task)));
      if (const auto* branch = source->work_as_BranchTask()) {
        OMLITE_TRY(ReadList(*branch->then_tasks()));
        task.else_begin = next_.tasks;
        OMLITE_TRY(ReadList(*branch->else_tasks()));
      } else if (const auto* loop = source->work_as_LoopTask()) {
        OMLITE_TRY(ReadList(*loop->body()));
      }
      task.end = next_.tasks;
    }
    return Ok();
  }

 private:
  Status ReadTask(const schema::Task& source, LoadedTask& task) {
    task.op = TextOf(source.op());
    task.fallback_reason = TextOf(source.fallback_reason());
    task.macs = source.macs();
    if (task.macs < 0) return Errorf(Code::kDamagedFile, "its count of multiply-adds is negative");
    task.nodes = {plan_.node_names.data() + next_.nodes, source.nodes()->size()};
    for (const flatbuffers::String* name : *source.nodes()) plan_.node_names[next_.nodes++] = TextOf(name);
    OMLITE_ASSIGN(task.sizes, EntriesOf(source.sizes(), plan_.sizes));
    task.first_operand = next_.operands;
    if (const auto* size = source.work_as_SizeTask()) return ReadSize(*size, task);
    if (const auto* core = source.work_as_CoreTask()) return ReadCore(*core, task);
    if (const auto* cpu = source.work_as_CpuTask()) return ReadCpu(*cpu, task);
    if (const auto* branch = source.work_as_BranchTask())
      return ReadControl(LoadedTask::Kind::kBranch, *branch->condition(), task);
    return ReadControl(LoadedTask::Kind::kLoop, *source.work_as_LoopTask()->condition(), task);
  }

  Status ReadCore(const schema::CoreTask& source, LoadedTask& task) {
    task.kind = LoadedTask::Kind::kCore;
    task.program = source.program();
    task.blocks = source.blocks();
    task.traps_overflow = source.traps_overflow();
    task.operand_count = source.slots()->size();
    if (task.program >= contents_.programs.size())
      return Errorf(Code::kDamagedFile, "there is no program %zu", task.program);
    if (task.blocks < 0 || task.blocks > kMaxBlocks) {
      return Errorf(Code::kDamagedFile, "it has %" PRId64 " blocks, and the limit is %" PRId64, task.blocks,
                    kMaxBlocks);
    }
    const LoadedProgram& loaded = contents_.programs[task.program];
    if (task.operand_count < loaded.program.slot_count() || task.operand_count > isa::kMaxSlots) {
      return Errorf(Code::kDamagedFile, "it has %zu buffers for a program with %zu slots", task.operand_count,
                    loaded.program.slot_count());
    }
    OMLITE_TRY(CheckAligned(*source.slots()));
    for (size_t slot = 0; slot < task.operand_count; ++slot) {
      const int64_t alignment = std::max<int64_t>(1, loaded.slot_alignments[slot]);
      OMLITE_TRY(Within("slot", slot,
                        AddOperand(*source.slots()->Get(slot), alignment, loaded.program.writes(slot))));
    }
    return Ok();
  }

  Status ReadCpu(const schema::CpuTask& source, LoadedTask& task) {
    task.kind = LoadedTask::Kind::kCpu;
    task.kernel = aicpu::FindKernel(static_cast<aicpu::KernelId>(source.kernel()));
    if (task.kernel == nullptr)
      return Errorf(Code::kNewerFormat, "this runtime has no AI CPU kernel %d; update omlite",
                    source.kernel());
    if (task.kernel->run == nullptr) {
      return Errorf(Code::kUnsupported,
                    "this runtime was built without the AI CPU kernel %s; add the model to OMLITE_TRIM_TO",
                    task.kernel->name);
    }
    task.input_count = source.inputs()->size();
    task.operand_count = task.input_count + source.outputs()->size();
    OMLITE_ASSIGN(task.ints, NumbersOf(source.ints()));
    OMLITE_ASSIGN(task.floats, NumbersOf(source.floats()));
    for (size_t i = 0; i < task.input_count; ++i)
      OMLITE_TRY(Within("input", i, AddTensor(*source.inputs()->Get(i), task, false)));
    for (size_t i = 0; i < source.outputs()->size(); ++i)
      OMLITE_TRY(Within("output", i, AddTensor(*source.outputs()->Get(i), task, true)));
    if (!task.sizes.empty()) return Ok();
    const Status checked = task.kernel->check(task.MakeCall(views_));
    return checked ? Ok() : Errorf(Code::kDamagedFile, "%s: %s", task.kernel->name, checked.message());
  }

  Status ReadSize(const schema::SizeTask& source, LoadedTask& task) {
    task.kind = LoadedTask::Kind::kSize;
    task.guards = {plan_.guards.data() + next_.guards, source.guards()->size()};
    for (const schema::Guard* guard : *source.guards()) {
      if (std::max(guard->left(), guard->right()) >= plan_.sizes.size())
        return Errorf(Code::kDamagedFile, "a guard names a size that the plan lacks");
      plan_.guards[next_.guards++] = {guard->equal(),
                                      guard->left(),
                                      guard->right(),
                                      TextOf(guard->node()),
                                      TextOf(guard->reason()),
                                      TextOf(guard->left_text()),
                                      TextOf(guard->right_text())};
    }
    if (source.value() == nullptr) return Ok();
    task.operand_count = 1;
    task.variable = source.variable();
    if (task.variable >= plan_.sizes.variables.size() || !plan_.sizes.from_data[task.variable] ||
        (task.sizes.empty() && source.value()->bytes() != sizeof(int64_t)))
      return Errorf(Code::kDamagedFile, "it does not give one i64 to a variable from data");
    return AddOperand(*source.value(), sizeof(int64_t), false);
  }

  Status CheckEntryCount(const LoadedTask& task) const {
    size_t count = kFirstOperandEntry + (2 * task.operand_count) + task.ints.size();
    for (size_t i = 0; i < task.operand_count; ++i)
      count += plan_.operands[task.first_operand + i].shape.size();
    const bool matches =
        task.kind == LoadedTask::Kind::kCore ? task.sizes.size() >= count : task.sizes.size() == count;
    return task.sizes.empty() || matches ? Ok()
                                         : Errorf(Code::kDamagedFile, "its sizes do not match its operands");
  }

  Status ReadControl(LoadedTask::Kind kind, const schema::Buffer& condition, LoadedTask& task) {
    task.kind = kind;
    task.operand_count = 1;
    if (task.sizes.empty() && condition.bytes() != 1)
      return Errorf(Code::kDamagedFile, "its condition is not one bool");
    return AddOperand(condition, 1, false);
  }

  Status AddTensor(const schema::Tensor& source, const LoadedTask& task, bool written) {
    OMLITE_ASSIGN(const TensorInfo type, TypeOf(source));
    if (task.sizes.empty() && source.buffer()->bytes() != static_cast<int64_t>(type.bytes))
      return Errorf(Code::kDamagedFile, "its buffer and its shape differ in size");
    plan_.operands[next_.operands] = {.dtype = type.dtype, .shape = type.shape};
    views_[next_.operands] = {.dtype = type.dtype, .shape = type.shape};
    return AddOperand(*source.buffer(), SizeOf(type.dtype), written);
  }

  Status AddOperand(const schema::Buffer& source, int64_t alignment, bool written) {
    const Buffer buffer{static_cast<Region>(source.region()), source.index(), source.offset(),
                        source.bytes()};
    OMLITE_ASSIGN(const int64_t limit, UseRegion(buffer, alignment));
    if (!Fits(buffer.offset, buffer.bytes, limit, alignment)) {
      return Errorf(Code::kDamagedFile,
                    "%" PRId64 " bytes at offset %" PRId64
                    " are misaligned or outside their region of %" PRId64 " bytes",
                    buffer.bytes, buffer.offset, limit);
    }
    if (written && (buffer.region == Region::kWeights || buffer.region == Region::kInput))
      return Errorf(Code::kDamagedFile, "it writes to %s",
                    buffer.region == Region::kInput ? "an input" : "the weights");
    plan_.operands[next_.operands].alignment = alignment;
    plan_.operands[next_.operands++].buffer = buffer;
    return Ok();
  }

  /// The size of the buffer's region. An input or output remembers the alignment that is asked of it.
  Result<int64_t> UseRegion(const Buffer& buffer, int64_t alignment) {
    switch (buffer.region) {
      case Region::kWeights:
        return static_cast<int64_t>(contents_.weights.size());
      case Region::kArena:
        return plan_.arena_bytes;
      case Region::kState:
        return contents_.state_bytes;
      case Region::kInput:
      case Region::kOutput: {
        LoadedPorts& ports = buffer.region == Region::kInput ? plan_.inputs : plan_.outputs;
        if (buffer.index >= ports.size()) break;
        ports.places[buffer.index].alignment = std::max(ports.places[buffer.index].alignment, alignment);
        return static_cast<int64_t>(ports.infos[buffer.index].bytes);
      }
    }
    return Errorf(Code::kDamagedFile, "its buffer is in a region that does not exist");
  }

  const Contents& contents_;
  LoadedPlan& plan_;
  std::span<aicpu::TensorView> views_;  ///< One for each operand, for the kernels' checks.
  Counts next_;
};

}  // namespace

[[gnu::cold]] Status ReadTasks(const schema::Plan& source, const Contents& contents, LoadedPlan& plan) {
  Counts counts;
  OMLITE_TRY(CountTasks(*source.tasks(), 0, counts));
  // Tables may share a list, and so name more items than the file has room for.
  if (counts.operands + counts.nodes + counts.guards + counts.entries > contents.description.bytes().size())
    return Errorf(Code::kDamagedFile, "its tasks share their lists");
  OMLITE_ASSIGN(plan.tasks, HeapArray<LoadedTask>::Create(counts.tasks));
  OMLITE_ASSIGN(plan.operands, HeapArray<LoadedOperand>::Create(counts.operands));
  OMLITE_ASSIGN(plan.guards, HeapArray<LoadedGuard>::Create(counts.guards));
  OMLITE_ASSIGN(plan.node_names, HeapArray<std::string_view>::Create(counts.nodes));
  OMLITE_ASSIGN(auto views, HeapArray<aicpu::TensorView>::Create(counts.operands));
  return TaskReader(contents, plan, views).ReadList(*source.tasks());
}

}  // namespace omlite::om
